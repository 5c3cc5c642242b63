// OpenMP's routines. Without -fopenmp the directives are ignored, and these describe one thread.
#pragma once
#include <lanewise/api.h>
#include <time.h>
#include <unistd.h>

typedef struct omp_lock_t { void *state; } omp_lock_t;

#ifdef _OPENMP
#define __LW_OPENMP(prototype, ...) prototype;
#else
#define __LW_OPENMP(prototype, ...) static inline prototype { __VA_ARGS__; }
#endif

__LW_BEGIN_C
__LW_OPENMP(int omp_get_thread_num(void), return 0)
__LW_OPENMP(int omp_get_num_threads(void), return 1)
__LW_OPENMP(int omp_get_max_threads(void), return 1)
__LW_OPENMP(int omp_get_thread_limit(void), return 1)
__LW_OPENMP(int omp_get_num_procs(void), return sysconf(_SC_NPROCESSORS_ONLN))
__LW_OPENMP(int omp_in_parallel(void), return 0)
__LW_OPENMP(int omp_get_level(void), return 0)
__LW_OPENMP(int omp_get_dynamic(void), return 0)
__LW_OPENMP(void omp_set_num_threads(int count))
__LW_OPENMP(void omp_set_dynamic(int on))
__LW_OPENMP(void omp_set_nested(int on))
__LW_OPENMP(void omp_set_max_active_levels(int count))
__LW_OPENMP(void omp_init_lock(omp_lock_t *lock))
__LW_OPENMP(void omp_destroy_lock(omp_lock_t *lock))
__LW_OPENMP(void omp_set_lock(omp_lock_t *lock))
__LW_OPENMP(void omp_unset_lock(omp_lock_t *lock))
__LW_OPENMP(int omp_test_lock(omp_lock_t *lock), return 1)
__LW_OPENMP(double omp_get_wtick(void), return 1e-9)
__LW_OPENMP(double omp_get_wtime(void), struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now);
            return now.tv_sec + 1e-9 * now.tv_nsec)
__LW_END_C
