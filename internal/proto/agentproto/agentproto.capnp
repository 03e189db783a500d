# Kept by wiregen from the Go types of internal/proto/agentproto. Ordinals never change.
@0xcf1e9cd452d52f4f;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Probe {
  command @0 :Data;
  resources @1 :List(Data);
  interval @2 :Int64;
}

struct Config {
  cluster @0 :Data;
  resources @1 :List(ResmgrSchema.Definition);
  values @2 :List(ResmgrSchema.NameValue);
  probes @3 :List(Probe);
  grace @4 :Int64;
  interval @5 :Int64;
  silence @6 :Int64;
  healthCheck @7 :HealthCheck;
  takesHealth @8 :Bool;
  takesTasks @9 :Bool;
  gpus @10 :List(ResmgrSchema.GPU);
  quiet @11 :Int64;
}

struct Attempt {
  job @0 :SchedSchema.JobRef;
  number @1 :Int64;
}

struct Welcome {
  config @0 :Config;
  expected @1 :List(Attempt);
}

struct Refusal {
  message @0 :Data;
  final @1 :Bool;
  removed @2 :Bool;
}

struct User {
  name @0 :Data;
  uid @1 :Int64;
  gid @2 :Int64;
  groups @3 :List(Int64);
}

struct Start {
  attempt @0 :Attempt;
  user @1 :User;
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
  controls @32 :Controls;
  jobStarter @33 :Data;
  requirement @34 :Data;
  effectiveRequirement @35 :Data;
  extras @36 :Extras;
}

struct Kill {
  attempt @0 :Attempt;
  reason @1 :Data;
  message @2 :Data;
  force @3 :Bool;
}

struct Signal {
  attempt @0 :Attempt;
  number @1 :Int64;
}

struct Peek {
  follow @0 :Bool;
}

struct Open {
  stream @0 :UInt64;
  attempt @1 :Attempt;
  peek @2 :Peek;
  task @3 :Start;
  key @4 :Data;
  patience @5 :Int64;
  resume @6 :Bool;
}

struct Command {
  welcome @0 :Welcome;
  refusal @1 :Refusal;
  config @2 :Config;
  start @3 :Start;
  kill @4 :Kill;
  signal @5 :Signal;
  suspend @6 :Attempt;
  resume @7 :Attempt;
  ack @8 :Attempt;
  open @9 :Open;
  limits @10 :Limits;
  controls @11 :Controls;
  endTasks @12 :Attempt;
  sameEnv @13 :Bool;
  taskUsage @14 :TaskUsage;
  killTasks @15 :KillTasks;
}

struct Attributes {
  type @0 :Data;
  model @1 :Data;
  cpus @2 :Int64;
  disks @3 :Int64;
  memory @4 :Int64;
  swap @5 :Int64;
  tmp @6 :Int64;
  devices @7 :ResmgrSchema.Devices;
}

struct Usage {
  attempt @0 :Attempt;
  cpuTime @1 :Int64;
  memory @2 :Int64;
  peakMemory @3 :Int64;
}

struct Load {
  values @0 :List(ResmgrSchema.NameValue);
  measured @1 :List(ResmgrSchema.NameValue);
  jobs @2 :List(Usage);
}

struct Join {
  host @0 :Data;
  attributes @1 :Attributes;
  load @2 :Load;
  known @3 :List(Attempt);
  instance @4 :Data;
  version @5 :Data;
  level @6 :Int64;
  location @7 :Data;
  health @8 :Health;
}

struct Finished {
  attempt @0 :Attempt;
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

struct Report {
  join @0 :Join;
  load @1 :Load;
  finished @2 :Finished;
  health @3 :Health;
  tasks @4 :Attempt;
  taskUsage @5 :TaskUsage;
  killTasks @6 :KillTasks;
}

struct Limits {
  attempt @0 :Attempt;
  runLimit @1 :Int64;
  cpuLimit @2 :Int64;
  memoryLimit @3 :Int64;
  deadline @4 :TimeSchema.Time;
}

struct HealthCheck {
  command @0 :Data;
  interval @1 :Int64;
  timeout @2 :Int64;
}

struct Control {
  signal @0 :Int64;
  command @1 :Data;
}

struct Controls {
  attempt @0 :Attempt;
  suspend @1 :Control;
  resume @2 :Control;
  terminate @3 :Control;
  timeout @4 :Int64;
  reasons @5 :Int64;
}

struct Health {
  fault @0 :Data;
  checked @1 :Bool;
}

struct Extras {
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

struct TaskUsage {
  usage @0 :Usage;
  since @1 :TimeSchema.Time;
  running @2 :Int64;
  overrun @3 :Data;
  outOfMemory @4 :Data;
}

struct KillTasks {
  attempt @0 :Attempt;
  signal @1 :Int64;
}

const endingExited :UInt64 = 0;
const endingKilled :UInt64 = 1;
const endingLost :UInt64 = 4;
const endingNotStarted :UInt64 = 2;
const endingPreExecFailed :UInt64 = 3;
const levelFirst :Int64 = 1;
const levelSecond :Int64 = 2;
