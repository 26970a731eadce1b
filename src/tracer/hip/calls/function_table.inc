/*
 * The functions of HIP that are traced. All others run as if there were no tracer.
 *
 * A row has the name, the version of its symbol, what describes the call before and after the real
 * function, and the parameters. The version also says which parameters there are, so a test holds
 * both to AMD's libraries and header. Whoever includes this defines HOOK.
 */
#ifndef FUNCTION
#define FUNCTION(name, version, ...) HOOK(name, #name, version, name, false, __VA_ARGS__)

/* -fgpu-default-stream=per-thread calls a twin, in which the null stream is the thread's own. */
#define TWINS(name, version, twin_version, ...) \
    FUNCTION(name, version, __VA_ARGS__)        \
    HOOK(name##_spt, #name "_spt", twin_version, name, true, __VA_ARGS__)

/* It has a C++ symbol, and in later releases also a C one. */
#define MANGLED(name, symbol, version, ...) \
    FUNCTION(name, version, __VA_ARGS__) HOOK(name##_cxx, symbol, version, name, false, __VA_ARGS__)

#define STREAM (void *, stream)
#define TO_FROM (void *, to), (const void *, from)
#define LINE TO_FROM, (size_t, bytes)
#define SYMBOL_LINE LINE, (size_t, offset), (int, kind)
#define PEER_LINE (void *, to), (int, to_device), (const void *, from), (int, from_device), (size_t, bytes)
#define AREA (size_t, width), (size_t, height)
#define TO_ROWS (void *, to), (size_t, to_pitch)
#define FROM_ROWS (const void *, from), (size_t, from_pitch)
#define TO_ARRAY (void *, to_array), (size_t, to_x), (size_t, to_y)
#define FROM_ARRAY (const void *, from_array), (size_t, from_x), (size_t, from_y)
#define KERNEL (const void *, kernel), (struct wp_dim3, grid), (struct wp_dim3, workgroup), (void **, arguments)
#define MODULE_KERNEL (void *, kernel), (unsigned, grid_x), (unsigned, grid_y), (unsigned, grid_z), \
    (unsigned, workgroup_x), (unsigned, workgroup_y), (unsigned, workgroup_z)
#define TIMED_MODULE_KERNEL MODULE_KERNEL, (size_t, lds_bytes), STREAM, (void **, arguments), \
    (void **, extra), (void *, start), (void *, stop)
#define LAUNCH_LIST (void *, launches), (int, count), (unsigned, flags)
#define NEW_MEMORY (void **, address), (size_t, bytes)
#endif

/* Kernels. */
TWINS(hipLaunchKernel, 4.2, 5.2, (IN(stream)), NOTHING, KERNEL, (size_t, lds_bytes), STREAM)
TWINS(hipLaunchCooperativeKernel, 4.2, 5.2, (IN(stream)), NOTHING,
      KERNEL, (unsigned, lds_bytes), STREAM)
FUNCTION(hipExtLaunchKernel, 4.2, (IN(stream)), NOTHING,
         KERNEL, (size_t, lds_bytes), STREAM, (void *, start), (void *, stop), (int, flags))
FUNCTION(hipModuleLaunchKernel, 4.2, (IN(stream)), NOTHING,
         MODULE_KERNEL, (unsigned, lds_bytes), STREAM, (void **, arguments), (void **, extra))
FUNCTION(hipModuleLaunchCooperativeKernel, 5.5, (IN(stream)), NOTHING,
         MODULE_KERNEL, (unsigned, lds_bytes), STREAM, (void **, arguments))
MANGLED(hipExtModuleLaunchKernel,
        "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j",
        4.2, (IN(stream)), NOTHING, TIMED_MODULE_KERNEL, (unsigned, flags))
MANGLED(hipHccModuleLaunchKernel,
        "_Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_",
        4.2, (IN(stream)), NOTHING, TIMED_MODULE_KERNEL)
FUNCTION(hipLaunchKernelExC, 6.5, (IN(config ? config->stream : NULL)), NOTHING,
         (const struct wp_hip_launch *, config), (const void *, kernel), (void **, arguments))
FUNCTION(hipDrvLaunchKernelEx, 6.5, (IN(config ? config->stream : NULL)), NOTHING,
         (const struct wp_hip_launch *, config), (void *, kernel), (void **, arguments),
         (void **, extra))
FUNCTION(hipLaunchCooperativeKernelMultiDevice, 4.2, (IS(NO_STREAM)), NOTHING, LAUNCH_LIST)
FUNCTION(hipExtLaunchMultiKernelMultiDevice, 4.2, (IS(NO_STREAM)), NOTHING, LAUNCH_LIST)
FUNCTION(hipModuleLaunchCooperativeKernelMultiDevice, 5.5, (IS(NO_STREAM)), NOTHING,
         LAUNCH_LIST)
FUNCTION(hipConfigureCall, 4.2, (IS(QUIET), configured_stream = stream), NOTHING,
         (struct wp_dim3, grid), (struct wp_dim3, workgroup), (size_t, lds_bytes), STREAM)
FUNCTION(hipLaunchByPtr, 4.2, (IN(configured_stream)), NOTHING, (const void *, kernel))

/* Modules. Loading one can take long, and leaves the GPU idle. */
FUNCTION(hipModuleLoad, 4.2, NOTHING, NOTHING, (void **, module), (const char *, path))
FUNCTION(hipModuleLoadData, 4.2, NOTHING, NOTHING, (void **, module), (const void *, image))
FUNCTION(hipModuleLoadDataEx, 4.2, NOTHING, NOTHING, (void **, module), (const void *, image),
         (unsigned, count), (void *, options), (void **, values))
FUNCTION(hipModuleUnload, 4.2, NOTHING, NOTHING, (void *, module))

/* Graphs. */
TWINS(hipStreamBeginCapture, 4.3, 5.3, (OF(stream)), IF_DONE(wp_capture_begin(call.stream)),
      STREAM, (int, mode))
FUNCTION(hipStreamBeginCaptureToGraph, 6.1, (OF(stream)), IF_DONE(wp_capture_begin(call.stream)),
         STREAM, (void *, graph), (const void *, nodes), (const void *, edges), (size_t, count),
         (int, mode))
TWINS(hipStreamEndCapture, 4.3, 5.3, (OF(stream)), end_capture(&call), STREAM, (void **, graph))
FUNCTION(hipGraphInstantiate, 4.3, NOTHING, NOTHING, (void **, executable), (void *, graph),
         (void **, faulty_node), (char *, log), (size_t, log_size))
FUNCTION(hipGraphInstantiateWithFlags, 4.5, NOTHING, NOTHING, (void **, executable), (void *, graph),
         (unsigned long long, flags))
FUNCTION(hipGraphInstantiateWithParams, 6.1, NOTHING, NOTHING, (void **, executable), (void *, graph),
         (void *, parameters))
FUNCTION(hipGraphExecUpdate, 4.5, NOTHING, NOTHING, (void *, executable), (void *, graph),
         (void **, faulty_node), (int *, result))
TWINS(hipGraphLaunch, 4.3, 5.3, (IS(REPLAYS), IN(stream)), NOTHING, (void *, executable), STREAM)
FUNCTION(hipGraphExecDestroy, 4.3, (FREES_STREAMS), NOTHING, (void *, executable))

/* Streams and events. A program may poll without end, so a query has no record of its own. */
FUNCTION(hipStreamCreate, 4.2, NOTHING, IF_DONE(wp_stream_created(*stream)), (void **, stream))
FUNCTION(hipStreamCreateWithFlags, 4.2, NOTHING, IF_DONE(wp_stream_created(*stream)),
         (void **, stream), (unsigned, flags))
FUNCTION(hipStreamCreateWithPriority, 4.2, NOTHING, IF_DONE(wp_stream_created(*stream)),
         (void **, stream), (unsigned, flags), (int, priority))
FUNCTION(hipExtStreamCreateWithCUMask, 4.2, NOTHING, IF_DONE(wp_stream_created(*stream)),
         (void **, stream), (unsigned, count), (const unsigned *, mask))
FUNCTION(hipStreamDestroy, 4.2,
         (IS(OBSERVES), FREES_STREAMS, wp_capture_leave(stream), wp_stream_forget(stream)),
         NOTHING, STREAM)
TWINS(hipEventRecord, 4.2, 5.2, (IN(stream)), IF_DONE(wp_capture_record(event, call.stream)),
      (void *, event), STREAM)
FUNCTION(hipEventRecordWithFlags, 6.4, (IN(stream)),
         IF_DONE(wp_capture_record(event, flags & HIP_EVENT_IS_EXTERNAL ? NULL : call.stream)),
         (void *, event), STREAM, (unsigned, flags))
TWINS(hipStreamWaitEvent, 4.2, 5.2, (OF(stream)), IF_DONE(wait_for_event(&call, event, flags)),
      STREAM, (void *, event), (unsigned, flags))
TWINS(hipStreamAddCallback, 4.2, 5.3, (IN(stream)), NOTHING,
      STREAM, (void *, callback), (void *, data), (unsigned, flags))
TWINS(hipLaunchHostFunc, 5.3, 5.3, (IN(stream)), NOTHING, STREAM, (void *, callback), (void *, data))
FUNCTION(hipStreamWaitValue32, 4.4, (IN(stream)), NOTHING,
         STREAM, (void *, address), (uint32_t, value), (unsigned, flags), (uint32_t, mask))
FUNCTION(hipStreamWaitValue64, 4.4, (IN(stream)), NOTHING,
         STREAM, (void *, address), (uint64_t, value), (unsigned, flags), (uint64_t, mask))
FUNCTION(hipStreamWriteValue32, 4.4, (IN(stream)), NOTHING,
         STREAM, (void *, address), (uint32_t, value), (unsigned, flags))
FUNCTION(hipStreamWriteValue64, 4.4, (IN(stream)), NOTHING,
         STREAM, (void *, address), (uint64_t, value), (unsigned, flags))
FUNCTION(hipDeviceSynchronize, 4.2, (IS(BLOCKS)), NOTHING, (void, ))
FUNCTION(hipDeviceReset, 4.2, (IS(OBSERVES), FREES_STREAMS), NOTHING, (void, ))
TWINS(hipStreamSynchronize, 4.2, 5.2, (IS(BLOCKS)), NOTHING, STREAM)
FUNCTION(hipEventSynchronize, 4.2, (IS(BLOCKS)), NOTHING, (void *, event))
TWINS(hipStreamQuery, 4.2, 5.2, (IS(QUIET), IS(POLLS)), IF_DONE(IS(OBSERVES)), STREAM)
FUNCTION(hipEventQuery, 4.2, (IS(QUIET), IS(POLLS)), IF_DONE(IS(OBSERVES)), (void *, event))
FUNCTION(hipEventElapsedTime, 4.2, (IS(QUIET)), IF_DONE(IS(OBSERVES)),
         (float *, ms), (void *, start), (void *, stop))

/* Memory. */
FUNCTION(hipMalloc, 4.2, NOTHING, GOT(AT(address), bytes, DEVICE), NEW_MEMORY)
FUNCTION(hipExtMallocWithFlags, 4.2, NOTHING, GOT(AT(address), bytes, DEVICE), NEW_MEMORY, (unsigned, flags))
FUNCTION(hipMallocAsync, 5.1, (IN(stream)), GOT(AT(address), bytes, DEVICE), NEW_MEMORY, STREAM)
FUNCTION(hipMallocFromPoolAsync, 5.1, (IN(stream)), GOT(AT(address), bytes, DEVICE),
         NEW_MEMORY, (void *, pool), STREAM)
FUNCTION(hipMallocPitch, 4.2, NOTHING, GOT(AT(address), AT(pitch) * height, DEVICE),
         (void **, address), (size_t *, pitch), AREA)
FUNCTION(hipMemAllocPitch, 4.2, NOTHING, GOT(AT(address), AT(pitch) * height, DEVICE),
         (void **, address), (size_t *, pitch), AREA, (unsigned, element_bytes))
FUNCTION(hipMalloc3D, 4.2, NOTHING,
         GOT(rows->address, rows->pitch * extent.height * extent.depth, DEVICE),
         (struct wp_pitched *, rows), (struct wp_hip_extent, extent))
FUNCTION(hipMallocArray, 4.2, NOTHING, GOT(AT(array), UINT64_MAX, DEVICE),
         (void **, array), (const void *, format), AREA, (unsigned, flags))
FUNCTION(hipMalloc3DArray, 4.2, NOTHING, GOT(AT(array), UINT64_MAX, DEVICE),
         (void **, array), (const void *, format), (struct wp_hip_extent, extent), (unsigned, flags))
FUNCTION(hipMemCreate, 5.1, NOTHING, GOT(AT(handle), bytes, DEVICE),
         (void **, handle), (size_t, bytes), (const void *, properties), (unsigned long long, flags))
FUNCTION(hipMallocManaged, 4.2, NOTHING, GOT(AT(address), bytes, MANAGED), NEW_MEMORY, (unsigned, flags))
FUNCTION(hipHostMalloc, 4.2, NOTHING, GOT(AT(address), bytes, HOST), NEW_MEMORY, (unsigned, flags))
FUNCTION(hipHostAlloc, 4.2, NOTHING, GOT(AT(address), bytes, HOST), NEW_MEMORY, (unsigned, flags))
FUNCTION(hipMallocHost, 4.2, NOTHING, GOT(AT(address), bytes, HOST), NEW_MEMORY)
FUNCTION(hipMemAllocHost, 4.2, NOTHING, GOT(AT(address), bytes, HOST), NEW_MEMORY)
FUNCTION(hipHostRegister, 4.2, NOTHING, GOT(address, bytes, HOST),
         (void *, address), (size_t, bytes), (unsigned, flags))
FUNCTION(hipFree, 4.2, (IS(OBSERVES), FREE(address)), NOTHING, (void *, address))
FUNCTION(hipFreeAsync, 5.1, (IN(stream), FREE(address)), NOTHING, (void *, address), STREAM)
FUNCTION(hipFreeArray, 4.2, (IS(OBSERVES), FREE(array)), NOTHING, (void *, array))
FUNCTION(hipMemRelease, 5.1, (FREE(handle)), NOTHING, (void *, handle))
FUNCTION(hipHostFree, 4.2, (IS(OBSERVES), FREE(address)), NOTHING, (void *, address))
FUNCTION(hipFreeHost, 4.2, (IS(OBSERVES), FREE(address)), NOTHING, (void *, address))
FUNCTION(hipHostUnregister, 4.2, (IS(OBSERVES), FREE(address)), NOTHING, (void *, address))
FUNCTION(hipMemMap, 5.1, NOTHING, NOTHING, (void *, address), (size_t, bytes), (size_t, offset),
         (void *, handle), (unsigned long long, flags))
FUNCTION(hipMemUnmap, 5.1, NOTHING, NOTHING, (void *, address), (size_t, bytes))
FUNCTION(hipMemPrefetchAsync, 4.2, (IN(stream)), NOTHING,
         (const void *, address), (size_t, bytes), (int, device), STREAM)

/* Copies of one stretch. */
TWINS(hipMemcpy, 4.2, 5.2, (IS(BLOCKS), COPY(to, from, bytes, kind)), NOTHING, LINE, (int, kind))
TWINS(hipMemcpyAsync, 4.2, 5.2, (IN(stream), COPY(to, from, bytes, kind)), NOTHING,
      LINE, (int, kind), STREAM)
FUNCTION(hipMemcpyWithStream, 4.2, (IS(BLOCKS), IN(stream), COPY(to, from, bytes, kind)), NOTHING,
         LINE, (int, kind), STREAM)
FUNCTION(hipMemcpyHtoD, 4.2, (IS(BLOCKS), COPY(to, from, bytes, WP_HOST_TO_DEVICE)), NOTHING, LINE)
FUNCTION(hipMemcpyDtoH, 4.2, (IS(BLOCKS), COPY(to, from, bytes, WP_DEVICE_TO_HOST)), NOTHING, LINE)
FUNCTION(hipMemcpyDtoD, 4.2, (IS(BLOCKS), COPY(to, from, bytes, WP_DEVICE_TO_DEVICE)), NOTHING, LINE)
FUNCTION(hipMemcpyHtoDAsync, 4.2, (IN(stream), COPY(to, from, bytes, WP_HOST_TO_DEVICE)), NOTHING,
         LINE, STREAM)
FUNCTION(hipMemcpyDtoHAsync, 4.2, (IN(stream), COPY(to, from, bytes, WP_DEVICE_TO_HOST)), NOTHING,
         LINE, STREAM)
FUNCTION(hipMemcpyDtoDAsync, 4.2, (IN(stream), COPY(to, from, bytes, WP_DEVICE_TO_DEVICE)), NOTHING,
         LINE, STREAM)
FUNCTION(hipMemcpyPeer, 4.2, (IS(BLOCKS), COPY(to, from, bytes, WP_DEVICE_TO_DEVICE)), NOTHING, PEER_LINE)
FUNCTION(hipMemcpyPeerAsync, 4.2, (IN(stream), COPY(to, from, bytes, WP_DEVICE_TO_DEVICE)), NOTHING,
         PEER_LINE, STREAM)
TWINS(hipMemcpyToSymbol, 4.2, 5.2, (IS(BLOCKS), COPY(NULL, from, bytes, kind)), NOTHING, SYMBOL_LINE)
TWINS(hipMemcpyFromSymbol, 4.2, 5.2, (IS(BLOCKS), COPY(to, NULL, bytes, kind)), NOTHING, SYMBOL_LINE)
TWINS(hipMemcpyToSymbolAsync, 4.2, 5.3, (IN(stream), COPY(NULL, from, bytes, kind)), NOTHING,
      SYMBOL_LINE, STREAM)
TWINS(hipMemcpyFromSymbolAsync, 4.2, 5.3, (IN(stream), COPY(to, NULL, bytes, kind)), NOTHING,
      SYMBOL_LINE, STREAM)

/* Copies of rows. The driver's structs for them have changed among releases, and are not read. */
TWINS(hipMemcpy2D, 4.2, 5.2, (IS(BLOCKS), COPY_ROWS(to, from, width * height, kind)), NOTHING,
      TO_ROWS, FROM_ROWS, AREA, (int, kind))
TWINS(hipMemcpy2DAsync, 4.2, 5.3, (IN(stream), COPY_ROWS(to, from, width * height, kind)), NOTHING,
      TO_ROWS, FROM_ROWS, AREA, (int, kind), STREAM)
TWINS(hipMemcpy3D, 4.2, 5.2, (IS(BLOCKS), COPY_3D(copy)), NOTHING, (const struct wp_copy_3d *, copy))
TWINS(hipMemcpy3DAsync, 4.2, 5.3, (IN(stream), COPY_3D(copy)), NOTHING,
      (const struct wp_copy_3d *, copy), STREAM)
FUNCTION(hipMemcpyParam2D, 4.2, (IS(BLOCKS), COPY_SOMETHING), NOTHING, (const void *, copy))
FUNCTION(hipDrvMemcpy2DUnaligned, 4.3, (IS(BLOCKS), COPY_SOMETHING), NOTHING, (const void *, copy))
FUNCTION(hipDrvMemcpy3D, 4.2, (IS(BLOCKS), COPY_SOMETHING), NOTHING, (const void *, copy))
FUNCTION(hipMemcpy3DPeer, 7.1, (IS(BLOCKS), COPY_SOMETHING), NOTHING, (void *, copy))
FUNCTION(hipMemcpyParam2DAsync, 4.2, (IN(stream), COPY_SOMETHING), NOTHING, (const void *, copy), STREAM)
FUNCTION(hipDrvMemcpy3DAsync, 4.2, (IN(stream), COPY_SOMETHING), NOTHING, (const void *, copy), STREAM)
FUNCTION(hipMemcpy3DPeerAsync, 7.1, (IN(stream), COPY_SOMETHING), NOTHING, (void *, copy), STREAM)
FUNCTION(hipMemcpyBatchAsync, 7.1, (IN(stream), COPY_SOMETHING), NOTHING,
         (void **, to), (void **, from), (size_t *, bytes), (size_t, count), (void *, attributes),
         (size_t *, attribute_indexes), (size_t, attribute_count), (size_t *, failed), STREAM)
FUNCTION(hipMemcpy3DBatchAsync, 7.1, (IN(stream), COPY_SOMETHING), NOTHING,
         (size_t, count), (void *, copies), (size_t *, failed), (unsigned long long, flags), STREAM)

/* Copies to and from arrays. */
FUNCTION(hipMemcpyToArray, 4.2, (IS(BLOCKS), COPY_ROWS(NULL, from, bytes, kind)), NOTHING,
         TO_ARRAY, (const void *, from), (size_t, bytes), (int, kind))
TWINS(hipMemcpyFromArray, 4.2, 5.3, (IS(BLOCKS), COPY_ROWS(to, NULL, bytes, kind)), NOTHING,
      (void *, to), FROM_ARRAY, (size_t, bytes), (int, kind))
TWINS(hipMemcpy2DToArray, 4.2, 5.2, (IS(BLOCKS), COPY_ROWS(NULL, from, width * height, kind)), NOTHING,
      TO_ARRAY, FROM_ROWS, AREA, (int, kind))
TWINS(hipMemcpy2DFromArray, 4.2, 5.2, (IS(BLOCKS), COPY_ROWS(to, NULL, width * height, kind)), NOTHING,
      TO_ROWS, FROM_ARRAY, AREA, (int, kind))
TWINS(hipMemcpy2DToArrayAsync, 4.3, 5.3, (IN(stream), COPY_ROWS(NULL, from, width * height, kind)),
      NOTHING, TO_ARRAY, FROM_ROWS, AREA, (int, kind), STREAM)
TWINS(hipMemcpy2DFromArrayAsync, 4.2, 5.3, (IN(stream), COPY_ROWS(to, NULL, width * height, kind)),
      NOTHING, TO_ROWS, FROM_ARRAY, AREA, (int, kind), STREAM)
FUNCTION(hipMemcpy2DArrayToArray, 6.2, (IS(BLOCKS), COPY_ROWS(NULL, NULL, width * height, kind)),
         NOTHING, TO_ARRAY, FROM_ARRAY, AREA, (int, kind))
FUNCTION(hipMemcpyHtoA, 4.2, (IS(BLOCKS), COPY_ROWS(NULL, from, bytes, WP_HOST_TO_DEVICE)), NOTHING,
         (void *, to_array), (size_t, offset), (const void *, from), (size_t, bytes))
FUNCTION(hipMemcpyAtoH, 4.2, (IS(BLOCKS), COPY_ROWS(to, NULL, bytes, WP_DEVICE_TO_HOST)), NOTHING,
         (void *, to), (void *, from_array), (size_t, offset), (size_t, bytes))
FUNCTION(hipMemcpyHtoAAsync, 6.2, (IN(stream), COPY_ROWS(NULL, from, bytes, WP_HOST_TO_DEVICE)), NOTHING,
         (void *, to_array), (size_t, offset), (const void *, from), (size_t, bytes), STREAM)
FUNCTION(hipMemcpyAtoHAsync, 6.2, (IN(stream), COPY_ROWS(to, NULL, bytes, WP_DEVICE_TO_HOST)), NOTHING,
         (void *, to), (void *, from_array), (size_t, offset), (size_t, bytes), STREAM)
FUNCTION(hipMemcpyDtoA, 6.2, (IS(BLOCKS), COPY_ROWS(NULL, from, bytes, WP_DEVICE_TO_DEVICE)), NOTHING,
         (void *, to_array), (size_t, offset), (const void *, from), (size_t, bytes))
FUNCTION(hipMemcpyAtoD, 6.2, (IS(BLOCKS), COPY_ROWS(to, NULL, bytes, WP_DEVICE_TO_DEVICE)), NOTHING,
         (void *, to), (void *, from_array), (size_t, offset), (size_t, bytes))
FUNCTION(hipMemcpyAtoA, 6.2, (IS(BLOCKS), COPY_ROWS(NULL, NULL, bytes, WP_DEVICE_TO_DEVICE)), NOTHING,
         (void *, to_array), (size_t, to_offset), (void *, from_array), (size_t, from_offset),
         (size_t, bytes))

/* Fills. One of host or managed memory waits, and one of the device's does not. */
TWINS(hipMemset, 4.2, 5.2, (IS(OBSERVES), FILL(to, bytes)), NOTHING,
      (void *, to), (int, value), (size_t, bytes))
TWINS(hipMemsetAsync, 4.2, 5.3, (IN(stream), FILL(to, bytes)), NOTHING,
      (void *, to), (int, value), (size_t, bytes), STREAM)
FUNCTION(hipMemsetD8, 4.2, (IS(OBSERVES), FILL(to, count)), NOTHING,
         (void *, to), (unsigned char, value), (size_t, count))
FUNCTION(hipMemsetD16, 4.2, (IS(OBSERVES), FILL(to, 2 * count)), NOTHING,
         (void *, to), (unsigned short, value), (size_t, count))
FUNCTION(hipMemsetD32, 4.2, (IS(OBSERVES), FILL(to, 4 * count)), NOTHING,
         (void *, to), (int, value), (size_t, count))
FUNCTION(hipMemsetD8Async, 4.2, (IN(stream), FILL(to, count)), NOTHING,
         (void *, to), (unsigned char, value), (size_t, count), STREAM)
FUNCTION(hipMemsetD16Async, 4.2, (IN(stream), FILL(to, 2 * count)), NOTHING,
         (void *, to), (unsigned short, value), (size_t, count), STREAM)
FUNCTION(hipMemsetD32Async, 4.2, (IN(stream), FILL(to, 4 * count)), NOTHING,
         (void *, to), (int, value), (size_t, count), STREAM)
TWINS(hipMemset2D, 4.2, 5.2, (IS(OBSERVES), FILL_ROWS(to, width * height)), NOTHING,
      TO_ROWS, (int, value), AREA)
TWINS(hipMemset2DAsync, 4.2, 5.3, (IN(stream), FILL_ROWS(to, width * height)), NOTHING,
      TO_ROWS, (int, value), AREA, STREAM)
FUNCTION(hipMemsetD2D8, 7.1, (IS(OBSERVES), FILL_ROWS(to, width * height)), NOTHING,
         TO_ROWS, (unsigned char, value), AREA)
/* Where a width may count bytes or elements, the size is left to what the device does. */
FUNCTION(hipMemsetD2D16, 7.1, (IS(OBSERVES), FILL_ROWS(to, 0)), NOTHING,
         TO_ROWS, (unsigned short, value), AREA)
FUNCTION(hipMemsetD2D32, 7.1, (IS(OBSERVES), FILL_ROWS(to, 0)), NOTHING,
         TO_ROWS, (unsigned, value), AREA)
FUNCTION(hipMemsetD2D8Async, 7.1, (IN(stream), FILL_ROWS(to, width * height)), NOTHING,
         TO_ROWS, (unsigned char, value), AREA, STREAM)
FUNCTION(hipMemsetD2D16Async, 7.1, (IN(stream), FILL_ROWS(to, 0)), NOTHING,
         TO_ROWS, (unsigned short, value), AREA, STREAM)
FUNCTION(hipMemsetD2D32Async, 7.1, (IN(stream), FILL_ROWS(to, 0)), NOTHING,
         TO_ROWS, (unsigned, value), AREA, STREAM)
TWINS(hipMemset3D, 4.2, 5.2, (IS(OBSERVES), FILL_ROWS(to.address, volume(extent))), NOTHING,
      (struct wp_pitched, to), (int, value), (struct wp_hip_extent, extent))
TWINS(hipMemset3DAsync, 4.2, 5.3, (IN(stream), FILL_ROWS(to.address, volume(extent))), NOTHING,
      (struct wp_pitched, to), (int, value), (struct wp_hip_extent, extent), STREAM)
