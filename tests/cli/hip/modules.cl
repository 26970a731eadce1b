// Built several times. A test finds a line by the word in its comment.
#define ID ((int)__builtin_amdgcn_workgroup_id_x() * 256 + (int)__builtin_amdgcn_workitem_id_x())
#define KERNEL __kernel __attribute__((amdgpu_flat_work_group_size(1, 256))) void

#ifdef HEAVY
KERNEL work(__global float *y, int n)
{
    volatile float bins[64];
    __asm__ volatile("" ::: "v199");
#pragma nounroll
    for (int k = 0; k < n; k++)
        bins[(k * ID) & 63] = bins[(k + ID) & 63] + k; // hot
    y[ID] = bins[n & 63];
}
#else
KERNEL work(__global float *y, int n)
{
    __local float tile[64];
    __asm__ volatile("" ::: "v19");
    tile[ID & 63] = y[ID];
    y[ID] = tile[n & 63];
}
#endif

KERNEL idle(__global float *y, int n)
{
    y[ID] = n;
}

// It makes the file large, and is not loaded. Copies that differ in the mark are other objects.
#ifdef PADDING
__asm__(".section .padding,\"\",@progbits\n.ascii \"mark 0000\"\n.fill " PADDING "\n.text");
#endif
