# Kept by wiregen from the Go types of internal/host/journal. Ordinals never change.
@0xd0c555a3b434aea3;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Holdings {
  tag @0 :Data;
  cgroups @1 :List(Data);
  spool @2 :Data;
}

struct Header {
  instance @0 :Data;
  completeIn @1 :Data;
  holdings @2 :Holdings;
  path @3 :Data;
  terminated @4 :Bool;
}

struct AgentprotoAttempt {
  job @0 :SchedSchema.JobRef;
  number @1 :Int64;
}

struct AgentprotoFinished {
  attempt @0 :AgentprotoAttempt;
  ending @1 :UInt64;
  exitCode @2 :Int64;
  reason @3 :Data;
  message @4 :Data;
  started @5 :TimeSchema.Time;
  ended @6 :TimeSchema.Time;
  cpuTime @7 :Int64;
  peakMemory @8 :Int64;
  blameless @9 :Bool;
}

struct Record {
  header @0 :Header;
  begin @1 :AgentprotoAttempt;
  end @2 :AgentprotoFinished;
  forget @3 :AgentprotoAttempt;
  register @4 :Registered;
  advance @5 :Progress;
  unregister @6 :Data;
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
  labels @24 :WireSchema.Labels;
  submitted @25 :TimeSchema.Time;
  array @26 :SchedSchema.Range;
  allocation @27 :SchedSchema.Allocation;
  runLimit @28 :Int64;
  cpuLimit @29 :Int64;
  memoryLimit @30 :Int64;
  deadline @31 :TimeSchema.Time;
  controls @32 :AgentprotoControls;
  jobStarter @33 :Data;
  requirement @34 :Data;
  effectiveRequirement @35 :Data;
  extras @36 :AgentprotoExtras;
}

struct Entry {
  name @0 :Data;
  start @1 :AgentprotoStart;
  task @2 :Bool;
  host @3 :Data;
  cluster @4 :Data;
  clusterDir @5 :Data;
  grace @6 :Int64;
  deviceCount @7 :Int64;
  arrived @8 :TimeSchema.Time;
  gpus @9 :List(ResmgrSchema.GPU);
}

struct Place {
  home @0 :Data;
  workDir @1 :Data;
  notice @2 :Data;
}

struct JobfileSetting {
  stdout @0 :Data;
  stderr @1 :Data;
  hostFile @2 :Data;
  scriptFile @3 :Data;
  clusterDir @4 :Data;
  devices @5 :Data;
  managesDevices @6 :Bool;
}

struct AgentprotoLimits {
  attempt @0 :AgentprotoAttempt;
  runLimit @1 :Int64;
  cpuLimit @2 :Int64;
  memoryLimit @3 :Int64;
  deadline @4 :TimeSchema.Time;
}

struct AgentprotoUsage {
  attempt @0 :AgentprotoAttempt;
  cpuTime @1 :Int64;
  memory @2 :Int64;
  peakMemory @3 :Int64;
}

struct Verdict {
  ending @0 :UInt64;
  reason @1 :Data;
  message @2 :Data;
}

struct Progress {
  name @0 :Data;
  place @1 :Place;
  setting @2 :JobfileSetting;
  devices @3 :List(Int64);
  step @4 :Int64;
  launched @5 :Bool;
  started @6 :TimeSchema.Time;
  end @7 :AgentprotoFinished;
  postExecEnds @8 :TimeSchema.Time;
  limits @9 :AgentprotoLimits;
  usage @10 :AgentprotoUsage;
  spent @11 :Int64;
  suspended @12 :Bool;
  stopped @13 :Bool;
  ran @14 :Int64;
  since @15 :TimeSchema.Time;
  verdict @16 :Verdict;
  signals @17 :List(Int64);
  nextSignal @18 :TimeSchema.Time;
  signalCode @19 :Int64;
  controls @20 :AgentprotoControls;
  undo @21 :AgentprotoControl;
  controlID @22 :Data;
  warned @23 :Bool;
}

struct Registered {
  entry @0 :Entry;
  progress @1 :Progress;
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

const endingExited :UInt64 = 0;
const endingKilled :UInt64 = 1;
const endingLost :UInt64 = 4;
const endingNotStarted :UInt64 = 2;
const endingPreExecFailed :UInt64 = 3;
