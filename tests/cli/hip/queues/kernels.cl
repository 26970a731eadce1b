/* The code object of plain_hsa.c. */
kernel void quick(void)
{
}

kernel void slow(void)
{
}
