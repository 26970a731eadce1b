/* The sizes of the blocks that files are read in. */
#ifndef WP_BASE_BLOCK_SIZE_H
#define WP_BASE_BLOCK_SIZE_H

/* A build for fuzzing shrinks them, so that an input of a few kilobytes has many edges. */
#ifdef WP_SMALL_BLOCKS
#define WP_BLOCK_SIZE(usual) ((usual) / 512 + 16)
#else
#define WP_BLOCK_SIZE(usual) (usual)
#endif

#endif
