// The parts of OpenCL 1.2 that a device may lack, as ours does. Each call fails and says so.
// They are declared for programs that ask first, and for Khronos's C++ bindings.
#pragma once

typedef struct _cl_sampler *cl_sampler;
typedef cl_uint cl_channel_order, cl_channel_type, cl_image_info, cl_addressing_mode,
    cl_filter_mode, cl_sampler_info, cl_gl_object_type, cl_GLuint, cl_GLenum;
typedef cl_int cl_GLint;

typedef struct _cl_image_format {
    cl_channel_order image_channel_order;
    cl_channel_type image_channel_data_type;
} cl_image_format;

typedef struct _cl_image_desc {
    cl_mem_object_type image_type;
    size_t image_width, image_height, image_depth, image_array_size;
    size_t image_row_pitch, image_slice_pitch;
    cl_uint num_mip_levels, num_samples;
    union { cl_mem buffer, mem_object; };
} cl_image_desc;

#define __LW_NEW_IMAGE cl_context context, cl_mem_flags flags, const cl_image_format *format
#define __LW_PART const size_t *origin, const size_t *region

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                  cl_uint room, cl_image_format *formats, cl_uint *count);
cl_mem clCreateImage(__LW_NEW_IMAGE, const cl_image_desc *shape, void *host, cl_int *status);
cl_mem clCreateImage2D(__LW_NEW_IMAGE, size_t width, size_t height, size_t row_pitch, void *host,
                       cl_int *status);
cl_mem clCreateImage3D(__LW_NEW_IMAGE, size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host, cl_int *status);
cl_int clGetImageInfo(cl_mem image, cl_image_info name, __LW_ANSWER);
cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, __LW_PART,
                          size_t row_pitch, size_t slice_pitch, void *host, __LW_EVENTS);
cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, __LW_PART,
                           size_t row_pitch, size_t slice_pitch, const void *host, __LW_EVENTS);
cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *color, __LW_PART,
                          __LW_EVENTS);
cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem src, cl_mem dst, const size_t *src_origin,
                          __LW_PART, __LW_EVENTS);
cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem src, cl_mem dst, __LW_PART,
                                  size_t offset, __LW_EVENTS);
cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem src, cl_mem dst, size_t offset,
                                  __LW_PART, __LW_EVENTS);
void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        __LW_PART, size_t *row_pitch, size_t *slice_pitch, __LW_EVENTS,
                        cl_int *status);

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status);
cl_int clRetainSampler(cl_sampler sampler);
cl_int clReleaseSampler(cl_sampler sampler);
cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, __LW_ANSWER);

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *status);
cl_int clEnqueueNativeKernel(cl_command_queue queue, void (*function)(void *), void *arguments,
                             size_t size, cl_uint count, const cl_mem *buffers, const void **places,
                             __LW_EVENTS);

cl_mem clCreateFromGLBuffer(cl_context context, cl_mem_flags flags, cl_GLuint name, cl_int *status);
cl_mem clCreateFromGLRenderbuffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                                  cl_int *status);
cl_mem clCreateFromGLTexture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                             cl_GLint level, cl_GLuint name, cl_int *status);
cl_int clGetGLObjectInfo(cl_mem object, cl_gl_object_type *type, cl_GLuint *name);
cl_int clEnqueueAcquireGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                 __LW_EVENTS);
cl_int clEnqueueReleaseGLObjects(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                                 __LW_EVENTS);
