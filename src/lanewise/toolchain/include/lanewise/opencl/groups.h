// A sub-group is a warp. The collective functions over it are in toolchain/opencl/collectives.py.
#define cl_khr_subgroups 1
#define cl_khr_subgroup_shuffle 1
#define cl_khr_subgroup_shuffle_relative 1

typedef enum memory_scope {
    memory_scope_work_item = __OPENCL_MEMORY_SCOPE_WORK_ITEM,
    memory_scope_sub_group = __OPENCL_MEMORY_SCOPE_SUB_GROUP,
    memory_scope_work_group = __OPENCL_MEMORY_SCOPE_WORK_GROUP,
    memory_scope_device = __OPENCL_MEMORY_SCOPE_DEVICE,
    memory_scope_all_svm_devices = __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES,
    memory_scope_all_devices = memory_scope_all_svm_devices,
} memory_scope;

__LW_BUILTIN uint get_max_sub_group_size(void) { return __builtin_elementwise_min(__lw_group_size(), 32u); }
__LW_BUILTIN uint get_num_sub_groups(void) { return (__lw_group_size() + 31) / 32; }
__LW_BUILTIN uint get_enqueued_num_sub_groups(void) { return get_num_sub_groups(); }
__LW_BUILTIN uint get_sub_group_id(void) { return get_local_linear_id() / 32; }
__LW_BUILTIN uint get_sub_group_local_id(void) { return __lw_lane(); }
__LW_BUILTIN uint get_sub_group_size(void) {
    return __lw_group_size() % 32 && get_sub_group_id() == __lw_group_size() / 32 ? __lw_group_size() % 32 : 32;
}
__LW_BUILTIN uint __lw_members(void) { return ~0u >> (32 - get_sub_group_size()); }

__LW_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __lw_syncwarp(__lw_members()); }
__LW_BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { sub_group_barrier(flags); }
__LW_BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope != memory_scope_work_group) mem_fence(flags);
    barrier(flags);
}

__LW_BUILTIN int sub_group_any(int vote) { return __lw_ballot(__lw_members(), vote != 0) != 0; }
__LW_BUILTIN int sub_group_all(int vote) { return !sub_group_any(!vote); }
__LW_BUILTIN int work_group_any(int vote) { return __lw_barrier_count(vote != 0) != 0; }
__LW_BUILTIN int work_group_all(int vote) { return !work_group_any(!vote); }

// Room for a value from each sub-group. OpenCL C has no local variables outside kernels, so
// collectives.py defines this in LLVM IR.
__local void *__lw_partials(void);
