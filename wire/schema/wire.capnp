# Kept by wiregen from the Go types of wire. Ordinals never change.
@0xeb94d4517ed59108;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";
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
  dependency @15 :Data;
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
  userGroup @35 :Data;
  askedHosts @36 :List(Data);
  exclusive @37 :Bool;
  rerunnable @38 :Bool;
  interactive @39 :Bool;
  begin @40 :TimeSchema.Time;
  deadline @41 :TimeSchema.Time;
  labels @42 :Labels;
  reason @43 :SchedSchema.Reason;
  total @44 :Totals;
  memory @45 :Int64;
  effectiveRequirement @46 :Data;
  options @47 :Options;
  forecast @48 :Forecast;
  reservation @49 :Data;
  jobSets @50 :List(SchedSchema.JobSet);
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
  labels @38 :Labels;
  nodes @39 :Int64;
  gpus @40 :GPUs;
  hooks @41 :Data;
  options @42 :Options;
  reservation @43 :Data;
}

struct Action {
  verb @0 :Data;
  signal @1 :Int64;
  force @2 :Bool;
  asDone @3 :Bool;
  hold @4 :Bool;
  ifEnded @5 :Bool;
  ifStarted @6 :Bool;
}

struct Cluster {
  name @0 :Data;
  version @1 :Data;
  leader @2 :Data;
  started @3 :TimeSchema.Time;
  configFile @4 :Data;
  config @5 :SchedSchema.Config;
  defaultQueue @6 :Data;
  memoryUnit @7 :Data;
  admins @8 :List(Data);
  maxPendingPerUser @9 :Int64;
  caller @10 :Data;
  callerIsAdmin @11 :Bool;
  cleanPeriod @12 :Int64;
  level @13 :Int64;
  packSkipError @14 :Bool;
}

struct Error {
  code @0 :Data;
  message @1 :Data;
}

struct Host {
  name @0 :Data;
  status @1 :Data;
  comment @2 :Data;
  hidden @3 :Bool;
  slots @4 :Int64;
  slotsUsed @5 :Int64;
  runningSlots @6 :Int64;
  systemSuspendedSlots @7 :Int64;
  userSuspendedSlots @8 :Int64;
  values @9 :List(ResmgrSchema.NameValue);
  resources @10 :List(SchedSchema.ResourceUse);
  dispatchWindow @11 :Data;
  thresholds @12 :List(ResmgrSchema.Threshold);
  version @13 :Data;
  level @14 :Int64;
  fault @15 :Data;
  devices @16 :List(SchedSchema.DeviceUse);
}

struct Event {
  time @0 :TimeSchema.Time;
  job @1 :Job;
  host @2 :Host;
  hostRemoved @3 :Bool;
}

struct Filter {
  jobs @0 :List(SchedSchema.JobRef);
  user @1 :Data;
  queue @2 :Data;
  project @3 :Data;
  host @4 :Data;
  name @5 :Data;
  search @6 :Data;
  states @7 :List(Data);
  ended @8 :Bool;
  endedSince @9 :TimeSchema.Time;
  history @10 :Bool;
  public @11 :Bool;
  endedBefore @12 :TimeSchema.Time;
  forecast @13 :Bool;
  jobSets @14 :Bool;
  submittedSince @15 :TimeSchema.Time;
  submittedBefore @16 :TimeSchema.Time;
  startedSince @17 :TimeSchema.Time;
  startedBefore @18 :TimeSchema.Time;
  brief @19 :Bool;
}

struct Modification {
  fields @0 :List(Data);
  to @1 :Submission;
}

struct Page {
  jobs @0 :List(Job);
  next @1 :SchedSchema.JobRef;
}

struct Peer {
  name @0 :Data;
  address @1 :Data;
  leader @2 :Bool;
  version @3 :Data;
  level @4 :Int64;
  joining @5 :Bool;
  silent @6 :Bool;
  lag @7 :Int64;
}

struct Pool {
  name @0 :Data;
  hosts @1 :List(Data);
  use @2 :SchedSchema.ResourceUse;
  holders @3 :List(SchedSchema.PoolHolder);
  outsideHolders @4 :List(OutsideHolder);
  moreHolders @5 :Int64;
}

struct Receipt {
  id @0 :Int64;
  queue @1 :Data;
  warnings @2 :List(Data);
  forecast @3 :Forecast;
}

struct Resource {
  definition @0 :ResmgrSchema.Definition;
  builtin @1 :Bool;
  pools @2 :List(Pool);
}

struct Result {
  job @0 :SchedSchema.JobRef;
  err @1 :Error;
}

struct Task {
  job @0 :SchedSchema.JobRef;
  host @1 :Data;
  command @2 :Data;
  env @3 :List(Data);
  dir @4 :Data;
}

struct User {
  name @0 :Data;
  pending @1 :Int64;
  held @2 :Int64;
  running @3 :Int64;
  systemSuspended @4 :Int64;
  userSuspended @5 :Int64;
}

struct Labels {
  jobGroup @0 :Data;
  application @1 :Data;
}

struct GPUs {
  count @0 :Int64;
  perSlot @1 :Bool;
  settings @2 :Data;
}

struct Waits {
  jobs @0 :Int64;
  ran @1 :Int64;
  neverRun @2 :Int64;
  mean @3 :Int64;
  p95 @4 :Int64;
}

struct WaitChange {
  name @0 :Data;
  before @1 :Waits;
  after @2 :Waits;
}

struct ReloadPreview {
  file @0 :Data;
  warnings @1 :List(Data);
  skipped @2 :Data;
  from @3 :TimeSchema.Time;
  to @4 :TimeSchema.Time;
  baseline @5 :WaitChange;
  overall @6 :WaitChange;
  queues @7 :List(WaitChange);
  users @8 :List(WaitChange);
  stranded @9 :List(Data);
}

struct OutsideHolder {
  user @0 :Data;
  host @1 :Data;
  amount @2 :Int64;
}

struct StateCounts {
  pending @0 :Int64;
  running @1 :Int64;
  systemSuspended @2 :Int64;
  userSuspended @3 :Int64;
  ended @4 :Int64;
}

struct JobGroup {
  path @0 :Data;
  owner @1 :Data;
  limit @2 :Int64;
  jobs @3 :StateCounts;
  slots @4 :StateCounts;
}

struct AuditEntry {
  number @0 :Int64;
  time @1 :TimeSchema.Time;
  user @2 :Data;
  from @3 :Data;
  kind @4 :Data;
  name @5 :Data;
  owner @6 :Data;
  action @7 :Data;
  detail @8 :Data;
}

struct Totals {
  wait @0 :Int64;
  run @1 :Int64;
  suspended @2 :Int64;
  cpu @3 :Int64;
}

struct LicenceUse {
  resource @0 :Data;
  hours @1 :Float64;
}

struct WaitBucket {
  upTo @0 :Int64;
  attempts @1 :Int64;
}

struct ReportRow {
  keys @0 :List(Data);
  done @1 :Int64;
  exited @2 :Int64;
  attempts @3 :Int64;
  waitHours @4 :Float64;
  longestWait @5 :Int64;
  waits @6 :List(WaitBucket);
  slotHours @7 :Float64;
  suspendedSlotHours @8 :Float64;
  cpuHours @9 :Float64;
  gpuHours @10 :Float64;
  licences @11 :List(LicenceUse);
  reservedGBHours @12 :Float64;
  peakGBHours @13 :Float64;
  maxReservedMemory @14 :Int64;
  maxPeakMemory @15 :Int64;
}

struct Report {
  until @0 :TimeSchema.Time;
  rows @1 :List(ReportRow);
  warnings @2 :List(Data);
}

struct ReportQuery {
  by @0 :List(Data);
  since @1 :TimeSchema.Time;
  until @2 :TimeSchema.Time;
  user @3 :Data;
  project @4 :Data;
  queue @5 :Data;
  zone @6 :Data;
}

struct Wait {
  reason @0 :SchedSchema.Reason;
  time @1 :Int64;
}

struct Application {
  profile @0 :SchedSchema.Application;
  jobStarter @1 :Data;
  defaultCPULimit @2 :Int64;
  maxCPULimit @3 :Int64;
  defaultMemoryLimit @4 :Int64;
  maxMemoryLimit @5 :Int64;
  pending @6 :Int64;
  running @7 :Int64;
  systemSuspended @8 :Int64;
  userSuspended @9 :Int64;
}

struct Rlimit {
  resource @0 :Data;
  value @1 :Int64;
}

struct Options {
  coreLimit @0 :Data;
  dataLimit @1 :Data;
  fileLimit @2 :Data;
  stackLimit @3 :Data;
  shellLimits @4 :List(Rlimit);
  swapLimit @5 :Data;
  processLimit @6 :Int64;
  threadLimit @7 :Int64;
  warningSignal @8 :Int64;
  warningTime @9 :Int64;
  runEstimate @10 :Int64;
  requeueCodes @11 :Data;
  outputDir @12 :Data;
  mailTo @13 :Data;
  mailAtStart @14 :Bool;
  mailAtEnd @15 :Bool;
  mailAtExit @16 :Bool;
}

struct Forecast {
  job @0 :SchedSchema.JobRef;
  made @1 :TimeSchema.Time;
  earliest @2 :TimeSchema.Time;
  likely @3 :TimeSchema.Time;
  latest @4 :TimeSchema.Time;
  unknown @5 :Data;
}

struct ForcedStart {
  hosts @0 :List(SchedSchema.Placement);
  unsuspendable @1 :Bool;
}

struct ReservationRequest {
  name @0 :Data;
  description @1 :Data;
  users @2 :List(Data);
  hosts @3 :List(Data);
  count @4 :Int64;
  wholeHosts @5 :Bool;
  begin @6 :TimeSchema.Time;
  end @7 :TimeSchema.Time;
  window @8 :Data;
  open @9 :Bool;
  drain @10 :Bool;
}

const codeErrDenied :Text = "permission denied";
const codeErrEnded :Text = "job has already finished";
const codeErrInternal :Text = "internal error";
const codeErrInvalid :Text = "invalid request";
const codeErrLimit :Text = "limit reached";
const codeErrNoCluster :Text = "no controller is running";
const codeErrNotFound :Text = "not found";
const codeErrState :Text = "wrong state";
const codeErrStorage :Text = "storage failure";
const codeErrTooSlow :Text = "watcher too slow";
const codeErrUnavailable :Text = "controller unavailable";
const codeErrVersion :Text = "protocol version mismatch";
const hostVerbCloseHost :Text = "close";
const hostVerbHideHost :Text = "hide";
const hostVerbLockHost :Text = "lock";
const hostVerbOpenHost :Text = "open";
const hostVerbRemoveHost :Text = "remove";
const hostVerbRevokeHost :Text = "revoke";
const hostVerbUnhideHost :Text = "unhide";
const hostVerbUnlockHost :Text = "unlock";
const queueVerbActivateQueue :Text = "activate";
const queueVerbCloseQueue :Text = "close";
const queueVerbInactivateQueue :Text = "inactivate";
const queueVerbOpenQueue :Text = "open";
const stateDone :Text = "DONE";
const stateExited :Text = "EXIT";
const stateHeld :Text = "PSUSP";
const statePending :Text = "PEND";
const stateRunning :Text = "RUN";
const stateSystemSuspended :Text = "SSUSP";
const stateUnknown :Text = "UNKWN";
const stateUserSuspended :Text = "USUSP";
const stateZombie :Text = "ZOMBI";
const verbBottom :Text = "bottom";
const verbKill :Text = "kill";
const verbRequeue :Text = "requeue";
const verbResume :Text = "resume";
const verbSignal :Text = "signal";
const verbStop :Text = "stop";
const verbTop :Text = "top";
const hostVerbUndrainHost :Text = "undrain";
