// The OpenCL 1.2 host API. lanewise/programs/opencl implements it.
#ifndef __OPENCL_CL_H
#define __OPENCL_CL_H

#include <lanewise/api.h>
#include <lanewise/cl_constants.h>

#define CL_VERSION_1_0 1
#define CL_VERSION_1_1 1
#define CL_VERSION_1_2 1
#define CL_API_ENTRY
#define CL_API_CALL
#define CL_CALLBACK

typedef int8_t cl_char;
typedef uint8_t cl_uchar;
typedef int16_t cl_short;
typedef uint16_t cl_ushort, cl_half;
typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef int64_t cl_long;
typedef uint64_t cl_ulong;
typedef float cl_float;
typedef double cl_double;

#ifndef __LANEWISE_DECLARATIONS__
#include <lanewise/cl_numbers.h>
#endif

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;

typedef cl_ulong cl_bitfield, cl_device_type, cl_device_fp_config, cl_device_exec_capabilities,
    cl_device_affinity_domain, cl_command_queue_properties, cl_queue_properties, cl_mem_flags,
    cl_mem_migration_flags, cl_map_flags, cl_kernel_arg_type_qualifier;
typedef cl_uint cl_bool, cl_platform_info, cl_device_info, cl_device_mem_cache_type,
    cl_device_local_mem_type, cl_context_info, cl_command_queue_info, cl_mem_object_type,
    cl_mem_info, cl_buffer_create_type, cl_program_info, cl_program_build_info,
    cl_program_binary_type, cl_kernel_info, cl_kernel_arg_info, cl_kernel_arg_address_qualifier,
    cl_kernel_arg_access_qualifier, cl_kernel_work_group_info, cl_event_info, cl_command_type,
    cl_profiling_info;
typedef cl_int cl_build_status;
typedef intptr_t cl_context_properties, cl_device_partition_property;

typedef struct _cl_buffer_region { size_t origin, size; } cl_buffer_region;

// The last parameters of every query, and of every command.
#define __LW_ANSWER size_t room, void *answer, size_t *answer_size
#define __LW_EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event

__LW_BEGIN_C

// Platforms and devices

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count);
cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, __LW_ANSWER);
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count);
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, __LW_ANSWER);
cl_int clCreateSubDevices(cl_device_id device, const cl_device_partition_property *properties,
                          cl_uint room, cl_device_id *devices, cl_uint *count);
cl_int clRetainDevice(cl_device_id device);
cl_int clReleaseDevice(cl_device_id device);
cl_int clUnloadCompiler(void);
cl_int clUnloadPlatformCompiler(cl_platform_id platform);
void *clGetExtensionFunctionAddress(const char *name);
void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name);

// Contexts and queues

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *status);
cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   void (*notify)(const char *, const void *, size_t, void *),
                                   void *data, cl_int *status);
cl_int clRetainContext(cl_context context);
cl_int clReleaseContext(cl_context context);
cl_int clGetContextInfo(cl_context context, cl_context_info name, __LW_ANSWER);
cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *status);
// From OpenCL 2.0, because newer tutorials use nothing else of it.
cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *status);
cl_int clRetainCommandQueue(cl_command_queue queue);
cl_int clReleaseCommandQueue(cl_command_queue queue);
cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, __LW_ANSWER);
cl_int clFlush(cl_command_queue queue);
cl_int clFinish(cl_command_queue queue);

// Buffers

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status);
cl_mem clCreateSubBuffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *region, cl_int *status);
cl_int clRetainMemObject(cl_mem buffer);
cl_int clReleaseMemObject(cl_mem buffer);
cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, __LW_ANSWER);
cl_int clSetMemObjectDestructorCallback(cl_mem buffer, void (*notify)(cl_mem, void *), void *data);
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *host, __LW_EVENTS);
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *host, __LW_EVENTS);
cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem src, cl_mem dst, size_t src_offset,
                           size_t dst_offset, size_t size, __LW_EVENTS);
cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, __LW_EVENTS);
cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t *origin, const size_t *host_origin,
                               const size_t *region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void *host,
                               __LW_EVENTS);
cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t *origin, const size_t *host_origin,
                                const size_t *region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                                __LW_EVENTS);
cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem src, cl_mem dst,
                               const size_t *src_origin, const size_t *dst_origin,
                               const size_t *region, size_t src_row_pitch, size_t src_slice_pitch,
                               size_t dst_row_pitch, size_t dst_slice_pitch, __LW_EVENTS);
void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, __LW_EVENTS,
                         cl_int *status);
cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *mapped, __LW_EVENTS);
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *buffers,
                                  cl_mem_migration_flags flags, __LW_EVENTS);

// Programs

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status);
cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *status);
cl_int clRetainProgram(cl_program program);
cl_int clReleaseProgram(cl_program program);
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data);
cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, void (*notify)(cl_program, void *), void *data);
cl_program clLinkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                         const char *options, cl_uint input_count, const cl_program *inputs,
                         void (*notify)(cl_program, void *), void *data, cl_int *status);
cl_int clGetProgramInfo(cl_program program, cl_program_info name, __LW_ANSWER);
cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             __LW_ANSWER);

// Kernels

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status);
cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count);
cl_int clRetainKernel(cl_kernel kernel);
cl_int clReleaseKernel(cl_kernel kernel);
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value);
cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, __LW_ANSWER);
cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, __LW_ANSWER);
cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, __LW_ANSWER);
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *global_offset, const size_t *global_size,
                              const size_t *local_size, __LW_EVENTS);
cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, __LW_EVENTS);

// Events

cl_int clWaitForEvents(cl_uint count, const cl_event *events);
cl_int clGetEventInfo(cl_event event, cl_event_info name, __LW_ANSWER);
cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, __LW_ANSWER);
cl_event clCreateUserEvent(cl_context context, cl_int *status);
cl_int clSetUserEventStatus(cl_event event, cl_int status);
cl_int clSetEventCallback(cl_event event, cl_int when, void (*notify)(cl_event, cl_int, void *),
                          void *data);
cl_int clRetainEvent(cl_event event);
cl_int clReleaseEvent(cl_event event);
cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, __LW_EVENTS);
cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, __LW_EVENTS);
cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event);
cl_int clEnqueueBarrier(cl_command_queue queue);
cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events);

#include <lanewise/cl_optional.h>

__LW_END_C

#endif
