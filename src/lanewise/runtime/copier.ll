; The loop that every thread of a parallel copy runs. See copier.py.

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
  i64,  ; 10 streaming  whether to write past the caches
  ptr,  ; 11 memcpy
  ptr,  ; 12 sched_yield
  ptr,  ; 13 sem_wait
  ptr,  ; 14 sem_post
  ptr   ; 15 the semaphore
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
  call void @signal(ptr %unclaimed, i64 14)
  br label %work

work:
  %target = call i64 @field(ptr %unclaimed, i64 3)
  %source = call i64 @field(ptr %unclaimed, i64 4)
  %width = call i64 @field(ptr %unclaimed, i64 5)
  %total = call i64 @field(ptr %unclaimed, i64 6)
  %target_pitch = call i64 @field(ptr %unclaimed, i64 7)
  %source_pitch = call i64 @field(ptr %unclaimed, i64 8)
  %unit = call i64 @field(ptr %unclaimed, i64 9)
  %streaming = call i64 @field(ptr %unclaimed, i64 10)
  %memcpy = call ptr @pointer(ptr %unclaimed, i64 11)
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
  call void @move(ptr %memcpy, i64 %streaming, ptr %to, ptr %from, i64 %count)
  %next = add i64 %at, %count
  %again = icmp ult i64 %next, %end
  br i1 %again, label %piece, label %finish

finish:
  fence seq_cst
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
  %sched_yield = call ptr @pointer(ptr %unclaimed, i64 12)
  call i32 %sched_yield()
  %idler = add i32 %idle, 1
  br label %look

sleep:
  atomicrmw add ptr %sleepers, i64 1 monotonic
  call void @signal(ptr %unclaimed, i64 13)
  br label %look

return:
  ret void
}

; Streaming moves whole cache lines itself, and leaves the two ends to memcpy.
define private void @move(ptr %memcpy, i64 %streaming, ptr %to, ptr %from, i64 %count)
    alwaysinline {
start:
  %asked = icmp ne i64 %streaming, 0
  %long = icmp uge i64 %count, 1024
  %streams = and i1 %asked, %long
  br i1 %streams, label %head, label %tail

head:
  %address = ptrtoint ptr %to to i64
  %negated = sub i64 0, %address
  %first = and i64 %negated, 63
  %last = sub i64 %count, 64
  call ptr %memcpy(ptr %to, ptr %from, i64 %first)
  br label %line

line:
  %at = phi i64 [%first, %head], [%next, %line]
  %line_to = getelementptr i8, ptr %to, i64 %at
  %line_from = getelementptr i8, ptr %from, i64 %at
  %data = load <8 x i64>, ptr %line_from, align 1
  store <8 x i64> %data, ptr %line_to, align 64, !nontemporal !{i32 1}
  %next = add i64 %at, 64
  %again = icmp ule i64 %next, %last
  br i1 %again, label %line, label %tail

tail:
  %done = phi i64 [0, %start], [%next, %line]
  %rest_to = getelementptr i8, ptr %to, i64 %done
  %rest_from = getelementptr i8, ptr %from, i64 %done
  %rest = sub i64 %count, %done
  call ptr %memcpy(ptr %rest_to, ptr %rest_from, i64 %rest)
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
  %semaphore = call ptr @pointer(ptr %shared, i64 15)
  call i32 %function(ptr %semaphore)
  ret void
}

declare i64 @llvm.umin.i64(i64, i64)
