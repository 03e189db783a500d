# Kept by wiregen from the Go types of wire. Ordinals never change.
@0xeb94d4517ed59108;
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";

struct JobEvent {
  time @0 :TimeSchema.Time;
  state @1 :Data;
  text @2 :Data;
}

struct Job {
  id @0 :Int64;
  index @1 :Int64;
  name @2 :Data;
  description @3 :Data;
  user @4 :Data;
  queue @5 :Data;
  project @6 :Data;
  state @7 :Data;
  submitHost @8 :Data;
  dir @9 :Data;
  submitDir @10 :Data;
  stdin @11 :Data;
  stdout @12 :Data;
  stderr @13 :Data;
  requirement @14 :Data;
  depends @15 :Data;
  command @16 :Data;
  slots @17 :Int64;
  maxSlots @18 :Int64;
  priority @19 :Int64;
  allocation @20 :SchedSchema.Allocation;
  attempt @21 :Int64;
  pendReason @22 :Data;
  exitCode @23 :Int64;
  exitReason @24 :Data;
  exitMessage @25 :Data;
  submitted @26 :TimeSchema.Time;
  started @27 :TimeSchema.Time;
  ended @28 :TimeSchema.Time;
  runLimit @29 :Int64;
  cpuLimit @30 :Int64;
  cpuTime @31 :Int64;
  memoryLimit @32 :Int64;
  peakMemory @33 :Int64;
  history @34 :List(JobEvent);
}

struct Submission {
  command @0 :Data;
  script @1 :Data;
  env @2 :List(Data);
  dir @3 :Data;
  submitDir @4 :Data;
  umask @5 :Int64;
  stdin @6 :Data;
  stdout @7 :Data;
  stderr @8 :Data;
  truncateStdout @9 :Bool;
  truncateStderr @10 :Bool;
  noReport @11 :Bool;
  loginShell @12 :Data;
  preExec @13 :Data;
  postExec @14 :Data;
  interactive @15 :Bool;
  terminal @16 :Bool;
  name @17 :Data;
  description @18 :Data;
  queue @19 :Data;
  project @20 :Data;
  userGroup @21 :Data;
  array @22 :List(SchedSchema.Range);
  throttle @23 :Int64;
  slots @24 :Int64;
  maxSlots @25 :Int64;
  requirements @26 :List(Data);
  hosts @27 :List(Data);
  exclusive @28 :Bool;
  held @29 :Bool;
  rerunnable @30 :Bool;
  priority @31 :Int64;
  dependency @32 :Data;
  begin @33 :TimeSchema.Time;
  deadline @34 :TimeSchema.Time;
  runLimit @35 :Int64;
  cpuLimit @36 :Int64;
  memoryLimit @37 :Data;
}
