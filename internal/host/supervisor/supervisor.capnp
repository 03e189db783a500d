# Kept by wiregen from the Go types of internal/host/supervisor. Ordinals never change.
@0x97a54659f1b8ff89;
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Place {
  host @0 :Data;
  clusterDir @1 :Data;
}

struct AgentprotoAttempt {
  job @0 :SchedSchema.JobRef;
  number @1 :Int64;
}

struct AgentprotoPeek {
  follow @0 :Bool;
}

struct AgentprotoUser {
  name @0 :Data;
  uid @1 :Int64;
  gid @2 :Int64;
  groups @3 :List(Int64);
}

struct AgentprotoStart {
  attempt @0 :AgentprotoAttempt;
  user @1 :AgentprotoUser;
  command @2 :Data;
  script @3 :Data;
  env @4 :List(Data);
  dir @5 :Data;
  submitDir @6 :Data;
  umask @7 :Int64;
  nice @8 :Int64;
  stdin @9 :Data;
  stdout @10 :Data;
  stderr @11 :Data;
  truncateStdout @12 :Bool;
  truncateStderr @13 :Bool;
  noReport @14 :Bool;
  loginShell @15 :Data;
  preExec @16 :List(Data);
  postExec @17 :List(Data);
  interactive @18 :Bool;
  terminal @19 :Bool;
  name @20 :Data;
  queue @21 :Data;
  project @22 :Data;
  submitHost @23 :Data;
  submitted @24 :TimeSchema.Time;
  array @25 :SchedSchema.Range;
  allocation @26 :SchedSchema.Allocation;
  runLimit @27 :Int64;
  cpuLimit @28 :Int64;
  memoryLimit @29 :Int64;
  deadline @30 :TimeSchema.Time;
  labels @31 :WireSchema.Labels;
  controls @32 :AgentprotoControls;
  jobStarter @33 :Data;
  requirement @34 :Data;
  effectiveRequirement @35 :Data;
  extras @36 :AgentprotoExtras;
}

struct AgentprotoOpen {
  stream @0 :UInt64;
  attempt @1 :AgentprotoAttempt;
  peek @2 :AgentprotoPeek;
  task @3 :AgentprotoStart;
  key @4 :Data;
  patience @5 :Int64;
  resume @6 :Bool;
}

struct Greeting {
  purpose @0 :UInt64;
  place @1 :Place;
  open @2 :AgentprotoOpen;
}

struct Description {
  pid @0 :Int64;
  containment @1 :Data;
  notices @2 :List(Data);
  version @3 :Data;
  level @4 :Int64;
}

struct AgentprotoControl {
  signal @0 :Int64;
  command @1 :Data;
}

struct AgentprotoControls {
  attempt @0 :AgentprotoAttempt;
  suspend @1 :AgentprotoControl;
  resume @2 :AgentprotoControl;
  terminate @3 :AgentprotoControl;
  timeout @4 :Int64;
  reasons @5 :Int64;
}

struct AgentprotoExtras {
  shell @0 :Data;
  rlimits @1 :List(WireSchema.Rlimit);
  swapLimit @2 :Int64;
  processLimit @3 :Int64;
  threadLimit @4 :Int64;
  warningSignal @5 :Int64;
  warningTime @6 :Int64;
  outputDir @7 :Data;
  requeueCodes @8 :Data;
}

const purposeForHold :UInt64 = 1;
const purposeForSession :UInt64 = 2;
const purposeForShutdown :UInt64 = 4;
const purposeForStream :UInt64 = 3;
const levelFirst :Int64 = 1;
const levelSecond :Int64 = 2;
const purposeForDrain :UInt64 = 5;
