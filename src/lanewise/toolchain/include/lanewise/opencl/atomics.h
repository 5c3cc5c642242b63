// OpenCL C 2.0's atomic objects; toolchain/opencl/memory.py has the rest. Every scope is the widest.
typedef enum memory_order {
    memory_order_relaxed = __ATOMIC_RELAXED,
    memory_order_acquire = __ATOMIC_ACQUIRE,
    memory_order_release = __ATOMIC_RELEASE,
    memory_order_acq_rel = __ATOMIC_ACQ_REL,
    memory_order_seq_cst = __ATOMIC_SEQ_CST,
} memory_order;

#define ATOMIC_VAR_INIT(value) (value)
#define ATOMIC_FLAG_INIT 0
#define __LW_SCOPE __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES

#define atomic_init __opencl_atomic_init
#define atomic_work_item_fence(flags, order, scope) mem_fence(flags)
#define atomic_load_explicit(p, order, ...) __opencl_atomic_load(p, order, __LW_SCOPE)
#define atomic_load(p) atomic_load_explicit(p, memory_order_seq_cst)
#define atomic_flag_test_and_set_explicit(p, order, ...) (__opencl_atomic_exchange(p, 1, order, __LW_SCOPE) != 0)
#define atomic_flag_test_and_set(p) atomic_flag_test_and_set_explicit(p, memory_order_seq_cst)
#define atomic_flag_clear_explicit(p, order, ...) __opencl_atomic_store(p, 0, order, __LW_SCOPE)
#define atomic_flag_clear(p) atomic_flag_clear_explicit(p, memory_order_seq_cst)
