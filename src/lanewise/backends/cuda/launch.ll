; A Python built-in function (METH_FASTCALL) that launches a kernel. See launch.py.
;
; Its `self` is a bytes object that holds a %Plan. Its arguments are bytes objects, and the driver
; reads each parameter from where it lies in one.

%Plan = type {
  ptr,  ; 0 cuLaunchKernelEx
  ptr,  ; 1 its configuration
  ptr,  ; 2 the kernel
  ptr,  ; 3 PyEval_SaveThread
  ptr,  ; 4 PyEval_RestoreThread
  ptr,  ; 5 PyLong_FromLong
  ptr,  ; 6 PyObject_Vectorcall
  ptr   ; 7 the Python function that tries again, with the same arguments, after a failure
}

define ptr @launch(ptr %self, ptr %arguments, i64 %count) nounwind {
start:
  %plan = call ptr @contents(ptr %self)
  %table = alloca ptr, i64 %count
  br label %test

test:
  %i = phi i64 [0, %start], [%next, %fill]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %fill, label %call

fill:
  %argument = call ptr @item(ptr %arguments, i64 %i)
  %bytes = call ptr @contents(ptr %argument)
  %entry = getelementptr ptr, ptr %table, i64 %i
  store ptr %bytes, ptr %entry
  %next = add i64 %i, 1
  br label %test

call:
  %driver = call ptr @item(ptr %plan, i64 0)
  %configuration = call ptr @item(ptr %plan, i64 1)
  %kernel = call ptr @item(ptr %plan, i64 2)
  %release_gil = call ptr @item(ptr %plan, i64 3)
  %take_gil = call ptr @item(ptr %plan, i64 4)
  %thread = call ptr %release_gil()
  %status = call i32 %driver(ptr %configuration, ptr %kernel, ptr %table, ptr null)
  call void %take_gil(ptr %thread)
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %retry, label %done

done:
  %make_int = call ptr @item(ptr %plan, i64 5)
  %zero = call ptr %make_int(i64 0)
  ret ptr %zero

retry:
  %vectorcall = call ptr @item(ptr %plan, i64 6)
  %careful = call ptr @item(ptr %plan, i64 7)
  %result = call ptr %vectorcall(ptr %careful, ptr %arguments, i64 %count, ptr null)
  ret ptr %result
}

; launch.py confirms this offset before it uses any of this.
define private ptr @contents(ptr %bytes) alwaysinline {
  %result = getelementptr i8, ptr %bytes, i64 32
  ret ptr %result
}

define private ptr @item(ptr %array, i64 %i) alwaysinline {
  %address = getelementptr ptr, ptr %array, i64 %i
  %value = load ptr, ptr %address
  ret ptr %value
}
