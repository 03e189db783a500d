# Kept by wiregen from the Go types of internal/server/state. Ordinals never change.
@0x9f0d09292e77a8f5;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Act {
  job @0 :SchedSchema.JobRef;
  action @1 :WireSchema.Action;
  user @2 :Data;
  admin @3 :Bool;
}

struct ActOnHost {
  host @0 :Data;
  comment @1 :Data;
  verb @2 :Data;
  rerunQueues @3 :List(Data);
}

struct ActOnQueue {
  configured @0 :SchedSchema.QueueState;
  verb @1 :Data;
}

struct Decide {
  now @0 :Int64;
  decisions @1 :List(SchedSchema.Decision);
  heeded @2 :Int64;
  overrides @3 :Int64;
}

struct PkiEnrolment {
  host @0 :Data;
  key @1 :Data;
  tokenIssued @2 :Int64;
}

struct Enrol {
  enrolment @0 :PkiEnrolment;
}

struct Expire {
  id @0 :Int64;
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

struct Report {
  finished @0 :AgentprotoFinished;
  requeue @1 :Bool;
  avoidHost @2 :Bool;
  rerun @3 :Bool;
  backOff @4 :Bool;
  maxRequeues @5 :Int64;
}

struct Finish {
  host @0 :Data;
  report @1 :Report;
}

struct AgentprotoAttributes {
  type @0 :Data;
  model @1 :Data;
  cpus @2 :Int64;
  disks @3 :Int64;
  memory @4 :Int64;
  swap @5 :Int64;
  tmp @6 :Int64;
  devices @7 :ResmgrSchema.Devices;
}

struct Join {
  host @0 :Data;
  instance @1 :Data;
  attributes @2 :AgentprotoAttributes;
  leased @3 :Bool;
}

struct Event {
  time @0 :Int64;
  state @1 :Data;
  text @2 :Data;
}

struct Element {
  id @0 :Int64;
  index @1 :Int64;
  through @2 :Int64;
  phase @3 :UInt64;
  attempt @4 :Int64;
  allocation @5 :SchedSchema.Allocation;
  started @6 :Int64;
  since @7 :Int64;
  ran @8 :Int64;
  suspended @9 :Data;
  stopped @10 :Bool;
  evicted @11 :Bool;
  fate @12 :UInt64;
  reason @13 :Data;
  message @14 :Data;
  preExecFailures @15 :Int64;
  ended @16 :Int64;
  done @17 :Bool;
  exitCode @18 :Int64;
  cpuTime @19 :Int64;
  peakMemory @20 :Int64;
  history @21 :List(Event);
  settings @22 :Int64;
  booked @23 :Int64;
  tab @24 :Tab;
  forced @25 :Bool;
  unsuspendable @26 :Bool;
  backoff @27 :Backoff;
}

struct Extra {
  array @0 :List(SchedSchema.Range);
  dependency @1 :Data;
  dependsOn @2 :List(Int64);
  avoidHosts @3 :List(Data);
  held @4 :Bool;
  history @5 :List(Event);
  killed @6 :Element;
  shift @7 :Int64;
  revision @8 :Int64;
  revived @9 :Bool;
  modification @10 :Int64;
  earlier @11 :List(Settings);
  first @12 :Bool;
  cohorts @13 :List(Membership);
  backsOff @14 :Bool;
  sets @15 :List(Int64);
}

struct JobRecord {
  id @0 :Int64;
  submitted @1 :Int64;
  name @2 :Data;
  command @3 :Data;
  stdout @4 :Data;
  stderr @5 :Data;
  template @6 :Data;
  script @7 :Data;
  env @8 :Data;
  extra @9 :Extra;
  envPatch @10 :Data;
  particulars @11 :Particulars;
}

struct Outcome {
  id @0 :Int64;
  parts @1 :List(SchedSchema.Ended);
}

struct Description {
  job @0 :JobRecord;
  blobs @1 :List(Data);
  outcomes @2 :List(Outcome);
  revivals @3 :Int64;
  sets @4 :List(SchedSchema.JobSet);
}

struct Modify {
  description @0 :Description;
  by @1 :Data;
  revision @2 :Int64;
  started @3 :Bool;
  revisions @4 :List(Revision);
}

struct Revive {
  description @0 :Description;
  outcome @1 :Outcome;
  elements @2 :List(Element);
  by @3 :Data;
  hold @4 :Bool;
  refresh @5 :Modify;
}

struct Config {
  file @0 :Data;
  text @1 :Data;
}

struct SetConfig {
  config @0 :Config;
}

struct Secret {
  name @0 :Data;
  value @1 :Data;
}

struct SetSecret {
  secret @0 :Secret;
}

struct Silence {
  host @0 :Data;
  rerunQueues @1 :List(Data);
}

struct Submit {
  description @0 :Description;
  user @1 :Data;
  maxPending @2 :Int64;
}

struct Command {
  union {
    unset @0 :Void;
    act @1 :Act;
    actOnHost @2 :ActOnHost;
    actOnQueue @3 :ActOnQueue;
    decide @4 :Decide;
    enrol @5 :Enrol;
    expire @6 :Expire;
    finish @7 :Finish;
    join @8 :Join;
    modify @9 :Modify;
    revive @10 :Revive;
    setConfig @11 :SetConfig;
    setSecret @12 :SetSecret;
    silence @13 :Silence;
    submit @14 :Submit;
    raiseLevel @15 :RaiseLevel;
    setMemory @16 :SetMemory;
    setEstimates @17 :SetEstimates;
    actOnJobGroup @18 :ActOnJobGroup;
    setShareRules @19 :SetShareRules;
    note @20 :Note;
    noteCauses @21 :NoteCauses;
    addReservation @22 :AddReservation;
    endReservation @23 :EndReservation;
    force @24 :Force;
    undrain @25 :Undrain;
    endLease @26 :EndLease;
    failStart @27 :FailStart;
    launch @28 :Launch;
    scale @29 :Scale;
    submitAfter @30 :SubmitAfter;
    batch @31 :Batch;
  }
}

struct Request {
  key @0 :Data;
  command @1 :Command;
  audit @2 :WireSchema.AuditEntry;
}

struct AgentprotoUser {
  name @0 :Data;
  uid @1 :Int64;
  gid @2 :Int64;
  groups @3 :List(Int64);
}

struct Spec {
  submission @0 :WireSchema.Submission;
  user @1 :AgentprotoUser;
  submitHost @2 :Data;
  requirement @3 :Data;
  memoryLimit @4 :Int64;
  avoidHosts @5 :List(Data);
  asked @6 :Asked;
}

struct Head {
  clock @0 :Int64;
  lastID @1 :Int64;
  revivals @2 :Int64;
  inForce @3 :Config;
  queues @4 :List(SchedSchema.QueueState);
  secrets @5 :List(Secret);
  modifications @6 :Int64;
  level @7 :Int64;
  learnt @8 :SchedSchema.StrategyState;
  estimates @9 :List(SchedSchema.PoolEstimate);
  jobGroups @10 :List(JobGroup);
  shareRules @11 :ShareRules;
  audited @12 :Int64;
  reservations @13 :List(SchedSchema.AdvanceReservation);
  reservationsNumbered @14 :Int64;
  leases @15 :List(Lease);
}

struct Host {
  name @0 :Data;
  attributes @1 :AgentprotoAttributes;
  instance @2 :Data;
  closed @3 :Bool;
  locked @4 :Bool;
  hidden @5 :Bool;
  comment @6 :Data;
  silent @7 :Bool;
}

struct PkiHostRecord {
  key @0 :Data;
  revoked @1 :Int64;
}

struct Credential {
  host @0 :Data;
  record @1 :PkiHostRecord;
}

struct Receipt {
  key @0 :Data;
  job @1 :Int64;
  time @2 :Int64;
}

struct ArchiveItem {
  bucket @0 :Data;
  key @1 :Data;
  value @2 :Data;
}

struct Chunk {
  head @0 :Head;
  blobs @1 :List(Data);
  jobs @2 :List(JobRecord);
  elements @3 :List(Element);
  hosts @4 :List(Host);
  credentials @5 :List(Credential);
  usage @6 :List(SchedSchema.Usage);
  outcomes @7 :List(Outcome);
  receipts @8 :List(Receipt);
  archive @9 :List(ArchiveItem);
  end @10 :Bool;
  sets @11 :List(KeptSet);
}

struct ArchivedJob {
  job @0 :JobRecord;
  outcome @1 :Outcome;
  ended @2 :Int64;
  patched @3 :Bool;
}

struct RaiseLevel {
  level @0 :Int64;
}

struct SetMemory {
  learnt @0 :SchedSchema.StrategyState;
}

struct Limits {
  runLimit @0 :Int64;
  cpuLimit @1 :Int64;
  memoryLimit @2 :Int64;
  deadline @3 :Int64;
}

struct Settings {
  command @0 :Data;
  dir @1 :Data;
  stdin @2 :Data;
  stdout @3 :Data;
  stderr @4 :Data;
  requirement @5 :Data;
  slots @6 :Int64;
  maxSlots @7 :Int64;
  exclusive @8 :Bool;
  limits @9 :Limits;
  hosts @10 :Data;
  dependency @11 :Data;
  begin @12 :Int64;
  asked @13 :Asked;
}

struct Asked {
  defaultQueue @0 :Bool;
  slots @1 :Int64;
  maxSlots @2 :Int64;
  exclusive @3 :Bool;
  requirement @4 :Data;
  runLimit @5 :Int64;
  cpuLimit @6 :Int64;
  memoryLimit @7 :Int64;
  defaultApplication @8 :Bool;
}

struct Revision {
  place @0 :Int64;
  settings @1 :Settings;
}

struct SetEstimates {
  estimates @0 :List(SchedSchema.PoolEstimate);
}

struct ActOnJobGroup {
  verb @0 :Data;
  path @1 :Data;
  limit @2 :Int64;
  user @3 :Data;
  admin @4 :Bool;
}

struct QueueHistory {
  queue @0 :Data;
  history @1 :Int64;
}

struct ShareRules {
  histories @0 :List(QueueHistory);
  groups @1 :List(Data);
  unixGroups @2 :List(SchedSchema.Group);
}

struct SetShareRules {
  rules @0 :ShareRules;
}

struct JobGroup {
  path @0 :Data;
  owner @1 :Data;
  limit @2 :Int64;
}

struct Note {
}

struct Cause {
  cohort @0 :UInt64;
  since @1 :Int64;
  reason @2 :SchedSchema.Reason;
}

struct NoteCauses {
  causes @0 :List(Cause);
}

struct Payer {
  user @0 :Data;
  project @1 :Data;
  queue @2 :Data;
  userGroup @3 :Data;
  jobGroup @4 :Data;
}

struct Cut {
  at @0 :Int64;
  payer @1 :Payer;
  suspended @2 :Bool;
}

struct Tab {
  earlier @0 :WireSchema.Totals;
  cuts @1 :List(Cut);
  partly @2 :Bool;
}

struct Membership {
  cohort @0 :UInt64;
  until @1 :Int64;
}

struct AddReservation {
  reservation @0 :SchedSchema.AdvanceReservation;
  stem @1 :Data;
}

struct EndReservation {
  name @0 :Data;
  created @1 :Int64;
  attempts @2 :List(AgentprotoAttempt);
  remove @3 :Bool;
  by @4 :Data;
}

struct Force {
  job @0 :SchedSchema.JobRef;
  allocation @1 :SchedSchema.Allocation;
  unsuspendable @2 :Bool;
  by @3 :Data;
  revision @4 :Int64;
}

struct Undrain {
  host @0 :Data;
  planned @1 :Bool;
}

struct Backoff {
  requeues @0 :Int64;
  until @1 :Int64;
  capped @2 :Bool;
}

struct EndLease {
  host @0 :Data;
}

struct FailStart {
  host @0 :Data;
  failure @1 :Data;
}

struct Launch {
  host @0 :Data;
}

struct Lease {
  host @0 :SchedSchema.ElasticHost;
  began @1 :Int64;
  launched @2 :Bool;
  stop @3 :Data;
}

struct Scale {
  leases @0 :List(Lease);
}

struct Particulars {
  dir @0 :Data;
  submitDir @1 :Data;
  stdin @2 :Data;
  description @3 :Data;
  submittedInDir @4 :Bool;
}

struct SubmitAfter {
  ahead @0 :Data;
  submit @1 :Submit;
}

struct KeptSet {
  set @0 :SchedSchema.JobSet;
  used @1 :Int64;
}

struct Step {
  act @0 :Act;
  revive @1 :Revive;
  modify @2 :Modify;
  span @3 :SchedSchema.Range;
  targets @4 :List(SchedSchema.JobRef);
  audit @5 :WireSchema.AuditEntry;
}

struct Batch {
  key @0 :Data;
  steps @1 :List(Step);
}

const endingExited :UInt64 = 0;
const endingKilled :UInt64 = 1;
const endingLost :UInt64 = 4;
const endingNotStarted :UInt64 = 2;
const endingPreExecFailed :UInt64 = 3;
const fateDone :UInt64 = 2;
const fateExit :UInt64 = 1;
const fateRequeue :UInt64 = 3;
const fateRequeueHeld :UInt64 = 4;
const fateUndecided :UInt64 = 0;
const fateYield :UInt64 = 5;
const phaseActive :UInt64 = 1;
const phaseEnded :UInt64 = 2;
const phaseWaiting :UInt64 = 0;
const levelFirst :Int64 = 1;
const levelSecond :Int64 = 2;
