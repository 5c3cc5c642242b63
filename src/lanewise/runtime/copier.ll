; The loop that every thread of a parallel copy runs. See copier.py.
;
; It has no data and calls only through pointers, so its machine code runs at any address.

%Shared = type {
  i64,  ;  0 unclaimed  units that no thread has taken
  i64,  ;  1 unfinished units
  i64,  ;  2 sleepers
  ptr,  ;  3 target
  ptr,  ;  4 source
  i64,  ;  5 width      bytes in a row
  i64,  ;  6 total      bytes in all rows
  i64,  ;  7 target's pitch
  i64,  ;  8 source's pitch
  i64,  ;  9 unit       bytes in a unit
  ptr,  ; 10 memcpy
  ptr,  ; 11 sched_yield
  ptr,  ; 12 sem_wait
  ptr,  ; 13 sem_post
  ptr   ; 14 the semaphore
}

; The leader passes the number of units, and returns when all are copied. A helper passes 0, and
; never returns.
define void @run(ptr %unclaimed, i64 %units) nounwind {
start:
  %unfinished = getelementptr %Shared, ptr %unclaimed, i32 0, i32 1
  %sleepers = getelementptr %Shared, ptr %unclaimed, i32 0, i32 2
  %leads = icmp ne i64 %units, 0
  br i1 %leads, label %publish, label %look

publish:
  store atomic i64 %units, ptr %unfinished seq_cst, align 8
  store atomic i64 %units, ptr %unclaimed seq_cst, align 8
  br label %look

look:
  %idle = phi i32 [0, %start], [0, %publish], [0, %claim], [0, %finish], [0, %sleep],
                  [%idler, %yield]
  %left = load atomic i64, ptr %unclaimed acquire, align 8
  %none = icmp eq i64 %left, 0
  br i1 %none, label %nothing, label %claim

; The copy's description cannot change while a claimed unit is unfinished, so it is read after.
claim:
  %index = sub i64 %left, 1
  %exchange = cmpxchg ptr %unclaimed, i64 %left, i64 %index seq_cst monotonic
  %claimed = extractvalue {i64, i1} %exchange, 1
  br i1 %claimed, label %recruit, label %look

; Each claim wakes one sleeper, which shares the cost of waking. One that is missed does no harm.
recruit:
  %asleep = load atomic i64, ptr %sleepers monotonic, align 8
  %any = icmp sgt i64 %asleep, 0
  %more = icmp ugt i64 %index, 1
  %wanted = and i1 %any, %more
  br i1 %wanted, label %wake, label %work

wake:
  atomicrmw sub ptr %sleepers, i64 1 monotonic
  call void @signal(ptr %unclaimed, i64 13)
  br label %work

work:
  %target = call i64 @field(ptr %unclaimed, i64 3)
  %source = call i64 @field(ptr %unclaimed, i64 4)
  %width = call i64 @field(ptr %unclaimed, i64 5)
  %total = call i64 @field(ptr %unclaimed, i64 6)
  %target_pitch = call i64 @field(ptr %unclaimed, i64 7)
  %source_pitch = call i64 @field(ptr %unclaimed, i64 8)
  %unit = call i64 @field(ptr %unclaimed, i64 9)
  %memcpy = call ptr @pointer(ptr %unclaimed, i64 10)
  %first = mul i64 %index, %unit
  %beyond = add i64 %first, %unit
  %end = call i64 @llvm.umin.i64(i64 %beyond, i64 %total)
  br label %piece

piece:
  %at = phi i64 [%first, %work], [%next, %piece]
  %row = udiv i64 %at, %width
  %column = urem i64 %at, %width
  %in_row = sub i64 %width, %column
  %in_unit = sub i64 %end, %at
  %count = call i64 @llvm.umin.i64(i64 %in_row, i64 %in_unit)
  %to = call ptr @place(i64 %target, i64 %target_pitch, i64 %row, i64 %column)
  %from = call ptr @place(i64 %source, i64 %source_pitch, i64 %row, i64 %column)
  call ptr %memcpy(ptr %to, ptr %from, i64 %count)
  %next = add i64 %at, %count
  %again = icmp ult i64 %next, %end
  br i1 %again, label %piece, label %finish

finish:
  atomicrmw sub ptr %unfinished, i64 1 seq_cst
  br label %look

nothing:
  br i1 %leads, label %await, label %linger

await:
  %running = load atomic i64, ptr %unfinished acquire, align 8
  %over = icmp eq i64 %running, 0
  br i1 %over, label %return, label %yield

; About a millisecond, which covers the gaps between the pieces of one transfer.
linger:
  %tired = icmp ugt i32 %idle, 3000
  br i1 %tired, label %sleep, label %yield

yield:
  %sched_yield = call ptr @pointer(ptr %unclaimed, i64 11)
  call i32 %sched_yield()
  %idler = add i32 %idle, 1
  br label %look

sleep:
  atomicrmw add ptr %sleepers, i64 1 monotonic
  call void @signal(ptr %unclaimed, i64 12)
  br label %look

return:
  ret void
}

define private i64 @field(ptr %shared, i64 %i) alwaysinline {
  %address = getelementptr i64, ptr %shared, i64 %i
  %value = load i64, ptr %address
  ret i64 %value
}

define private ptr @pointer(ptr %shared, i64 %i) alwaysinline {
  %value = call i64 @field(ptr %shared, i64 %i)
  %result = inttoptr i64 %value to ptr
  ret ptr %result
}

define private ptr @place(i64 %start, i64 %pitch, i64 %row, i64 %column) alwaysinline {
  %down = mul i64 %row, %pitch
  %offset = add i64 %down, %column
  %address = add i64 %start, %offset
  %result = inttoptr i64 %address to ptr
  ret ptr %result
}

; Calls the function in field %i on the semaphore.
define private void @signal(ptr %shared, i64 %i) alwaysinline {
  %function = call ptr @pointer(ptr %shared, i64 %i)
  %semaphore = call ptr @pointer(ptr %shared, i64 14)
  call i32 %function(ptr %semaphore)
  ret void
}

declare i64 @llvm.umin.i64(i64, i64)
