# Kept by wiregen from the Go types of sched. Ordinals never change.
@0xbefdc66314a2ee35;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";

struct Placement {
  host @0 :Data;
  slots @1 :Int64;
}

struct Charge {
  host @0 :Data;
  pool @1 :Data;
  resource @2 :Data;
  amount @3 :Int64;
  seconds @4 :Int64;
  decay @5 :Bool;
  shared @6 :Bool;
  deviceMemory @7 :Int64;
  devices @8 :Data;
}

struct Allocation {
  hosts @0 :List(Placement);
  charges @1 :List(Charge);
}

struct Pool {
  name @0 :Data;
  hosts @1 :List(Data);
  values @2 :List(ResmgrSchema.NameValue);
}

struct Share {
  holder @0 :Data;
  shares @1 :Int64;
}

struct Queue {
  name @0 :Data;
  description @1 :Data;
  priority @2 :Int64;
  default @3 :Bool;
  closed @4 :Bool;
  inactive @5 :Bool;
  users @6 :List(Data);
  hosts @7 :List(Data);
  requirement @8 :Data;
  defaultRunLimit @9 :Int64;
  maxRunLimit @10 :Int64;
  maxJobSlots @11 :Int64;
  dispatchWindow @12 :Data;
  runWindow @13 :Data;
  thresholds @14 :List(ResmgrSchema.Threshold);
  shares @15 :List(Share);
  preempts @16 :List(Data);
  requeuePreempted @17 :Bool;
  minLevel @18 :Int64;
  shareQueues @19 :List(Data);
  sharesFirst @20 :Bool;
  shareFactors @21 :ShareFactors;
  usageRanges @22 :List(UsageRange);
  noInteractive @23 :Bool;
  onlyInteractive @24 :Bool;
  admins @25 :List(Data);
}

struct Limit {
  name @0 :Data;
  users @1 :List(Data);
  queues @2 :List(Data);
  hosts @3 :List(Data);
  projects @4 :List(Data);
  perUser @5 :Bool;
  perQueue @6 :Bool;
  perHost @7 :Bool;
  perProject @8 :Bool;
  caps @9 :List(ResmgrSchema.NameValue);
  projectPatterns @10 :Bool;
}

struct Group {
  name @0 :Data;
  members @1 :List(Data);
  shares @2 :List(Share);
  unix @3 :Bool;
}

struct Config {
  policy @0 :Data;
  resources @1 :List(ResmgrSchema.Definition);
  pools @2 :List(Pool);
  queues @3 :List(Queue);
  limits @4 :List(Limit);
  hostGroups @5 :List(Group);
  userGroups @6 :List(Group);
  reservePerSlot @7 :Bool;
  grace @8 :Int64;
  memoryUnit @9 :Data;
  shareFactors @10 :ShareFactors;
  maxPriority @11 :Int64;
  applications @12 :List(Application);
  bindCPUs @13 :Bool;
  elastic @14 :List(ElasticPool);
}

struct Range {
  first @0 :Int64;
  last @1 :Int64;
  step @2 :Int64;
}

struct Ended {
  id @0 :Int64;
  indices @1 :List(Range);
  done @2 :Bool;
  exitCode @3 :Int64;
}

struct JobRef {
  id @0 :Int64;
  index @1 :Int64;
}

struct Finish {
  job @0 :JobRef;
  done @1 :Bool;
  exitCode @2 :Int64;
  cpuTime @3 :Int64;
}

struct Hold {
  job @0 :JobRef;
  release @1 :Bool;
}

struct Host {
  name @0 :Data;
  slots @1 :Int64;
  down @2 :Bool;
  closed @3 :Bool;
  locked @4 :Bool;
  comment @5 :Data;
  dispatchWindow @6 :Data;
  thresholds @7 :List(ResmgrSchema.Threshold);
  values @8 :List(ResmgrSchema.NameValue);
  level @9 :Int64;
  fault @10 :Data;
  devices @11 :ResmgrSchema.Devices;
}

struct Job {
  id @0 :Int64;
  name @1 :Data;
  user @2 :Data;
  queue @3 :Data;
  project @4 :Data;
  submitted @5 :Int64;
  begin @6 :Int64;
  slots @7 :Int64;
  maxSlots @8 :Int64;
  requirement @9 :Data;
  hosts @10 :List(Data);
  avoidHosts @11 :List(Data);
  runLimit @12 :Int64;
  exclusive @13 :Bool;
  held @14 :Bool;
  priority @15 :Int64;
  rank @16 :Int64;
  dependency @17 :Data;
  array @18 :List(Range);
  throttle @19 :Int64;
  minLevel @20 :Int64;
  derived @21 :Derived;
  first @22 :Bool;
  affiliation @23 :Affiliation;
  application @24 :Data;
  interactive @25 :Bool;
  reservation @26 :Data;
}

struct Load {
  host @0 :Data;
  pool @1 :Data;
  values @2 :List(ResmgrSchema.NameValue);
  measured @3 :List(ResmgrSchema.NameValue);
}

struct Modify {
  job @0 :Job;
  kept @1 :List(Kept);
}

struct QueueState {
  queue @0 :Data;
  closed @1 :Bool;
  inactive @2 :Bool;
}

struct RemoveHost {
  name @0 :Data;
}

struct Requeue {
  job @0 :JobRef;
  cpuTime @1 :Int64;
}

struct Running {
  job @0 :JobRef;
  allocation @1 :Allocation;
  started @2 :Int64;
  ran @3 :Int64;
  since @4 :Int64;
  suspended @5 :Data;
  stopped @6 :Bool;
  evicted @7 :Bool;
  terms @8 :Terms;
  forced @9 :Bool;
  unsuspendable @10 :Bool;
}

struct SetValues {
  host @0 :Data;
  pool @1 :Data;
  values @2 :List(ResmgrSchema.NameValue);
}

struct Sweep {
  skip @0 :Int64;
  again @1 :Bool;
}

struct Usage {
  queue @0 :Data;
  user @1 :Data;
  cpuTime @2 :Int64;
  at @3 :Int64;
  userGroup @4 :Data;
}

struct Change {
  union {
    unset @0 :Void;
    config @1 :Config;
    ended @2 :Ended;
    finish @3 :Finish;
    hold @4 :Hold;
    host @5 :Host;
    job @6 :Job;
    load @7 :Load;
    modify @8 :Modify;
    queueState @9 :QueueState;
    removeHost @10 :RemoveHost;
    requeue @11 :Requeue;
    running @12 :Running;
    setValues @13 :SetValues;
    sweep @14 :Sweep;
    usage @15 :Usage;
    strategyState @16 :StrategyState;
    poolEstimate @17 :PoolEstimate;
    poolReport @18 :PoolReport;
    poolState @19 :PoolState;
    jobGroupLimit @20 :JobGroupLimit;
    advanceReservation @21 :AdvanceReservation;
    backoff @22 :Backoff;
    removeAdvanceReservation @23 :RemoveAdvanceReservation;
    elasticBackoff @24 :ElasticBackoff;
    elasticHost @25 :ElasticHost;
    jobSet @26 :JobSet;
  }
}

struct Reason {
  cause @0 :Data;
  subject @1 :Data;
}

struct Decision {
  kind @0 :Data;
  job @1 :JobRef;
  indices @2 :List(Range);
  allocation @3 :Allocation;
  reason @4 :Reason;
  by @5 :JobRef;
  requeue @6 :Bool;
}

struct HostCount {
  count @0 :Int64;
  cause @1 :Data;
  examples @2 :List(Data);
}

struct Holder {
  job @0 :JobRef;
  user @1 :Data;
  holds @2 :Data;
  estimatedEnd @3 :Int64;
}

struct Explanation {
  reason @0 :Reason;
  summary @1 :Data;
  hosts @2 :List(HostCount);
  holders @3 :List(Holder);
  moreHolders @4 :Int64;
  reserved @5 :Bool;
  reservedStart @6 :Int64;
  note @7 :Data;
  place @8 :Place;
}

struct ResourceUse {
  resource @0 :Data;
  total @1 :ResmgrSchema.Value;
  reported @2 :ResmgrSchema.Value;
  used @3 :Int64;
  available @4 :Int64;
  outside @5 :ResmgrSchema.Value;
  stale @6 :Data;
}

struct HostStatus {
  host @0 :Host;
  load @1 :Load;
  status @2 :Data;
  slotsUsed @3 :Int64;
  resources @4 :List(ResourceUse);
  jobs @5 :List(JobRef);
  devices @6 :List(DeviceUse);
}

struct Input {
  now @0 :Int64;
  zone @1 :Int64;
  budget @2 :Int64;
  changes @3 :List(Change);
}

struct JobStatus {
  job @0 :Job;
  ref @1 :JobRef;
  state @2 :Data;
  allocation @3 :Allocation;
  holding @4 :Allocation;
  started @5 :Int64;
  estimatedEnd @6 :Int64;
}

struct LimitStatus {
  limit @0 :Data;
  user @1 :Data;
  queue @2 :Data;
  host @3 :Data;
  project @4 :Data;
  resource @5 :Data;
  used @6 :Int64;
  cap @7 :Int64;
}

struct Outcome {
  decisions @0 :List(Decision);
  digest @1 :UInt64;
  wake @2 :Int64;
  warnings @3 :List(Data);
  estimates @4 :List(PoolEstimate);
  elastic @5 :List(ElasticHost);
}

struct PoolStatus {
  name @0 :Data;
  resources @1 :List(ResourceUse);
}

struct QueueStatus {
  queue @0 :Queue;
  windowOpen @1 :Bool;
  pending @2 :Int64;
  running @3 :Int64;
  suspended @4 :Int64;
  pendingSlots @5 :Int64;
  runningSlots @6 :Int64;
  suspendedSlots @7 :Int64;
}

struct WaitCount {
  reason @0 :Reason;
  jobs @1 :Int64;
}

struct Derived {
  queue @0 :Bool;
  runLimit @1 :Bool;
  maxSlots @2 :Int64;
  application @3 :Bool;
}

struct Memo {
  key @0 :Data;
  values @1 :List(Int64);
}

struct StrategyState {
  name @0 :Data;
  memory @1 :List(Memo);
}

struct Ending {
  job @0 :Job;
  finish @1 :Finish;
  started @2 :Int64;
  ended @3 :Int64;
  ran @4 :Int64;
  allocation @5 :Allocation;
}

struct Demand {
  request @0 :Job;
  reason @1 :Reason;
  jobs @2 :Int64;
}

struct PoolEstimate {
  pool @0 :Data;
  resource @1 :Data;
  total @2 :Int64;
  outside @3 :Int64;
  unreserved @4 :Int64;
  fault @5 :Data;
}

struct Checkout {
  job @0 :JobRef;
  amount @1 :Int64;
}

struct PoolReport {
  pool @0 :Data;
  resource @1 :Data;
  fault @2 :Data;
  free @3 :Int64;
  total @4 :ResmgrSchema.Value;
  checkouts @5 :List(Checkout);
  checkoutTime @6 :Int64;
}

struct PoolHold {
  job @0 :JobRef;
  amount @1 :Int64;
  seen @2 :Int64;
  overdue @3 :Bool;
}

struct PoolState {
  pool @0 :Data;
  resource @1 :Data;
  at @2 :Int64;
  free @3 :Int64;
  itemized @4 :Bool;
  ours @5 :Int64;
  ended @6 :Int64;
  doubt @7 :Int64;
  withheld @8 :Int64;
  doubtAt @9 :Int64;
  holds @10 :List(PoolHold);
}

struct PoolHolder {
  job @0 :JobRef;
  user @1 :Data;
  reserved @2 :Int64;
  charged @3 :Int64;
  checkedOut @4 :ResmgrSchema.Value;
  suspended @5 :Bool;
  overdue @6 :Bool;
}

struct Terms {
  runLimit @0 :Int64;
  exclusive @1 :Bool;
}

struct Kept {
  index @0 :Int64;
  terms @1 :Terms;
}

struct Affiliation {
  jobGroup @0 :Data;
  userGroup @1 :Data;
}

struct ShareFactors {
  cpuTime @0 :Int64;
  runTime @1 :Int64;
  runJob @2 :Int64;
  history @3 :Int64;
}

struct JobGroupLimit {
  group @0 :Data;
  jobs @1 :Int64;
}

struct UserAhead {
  user @0 :Data;
  jobs @1 :Int64;
  first @2 :JobRef;
}

struct ShareHolder {
  path @0 :List(Data);
  group @1 :Bool;
  shares @2 :Int64;
  priority @3 :Float64;
  slots @4 :Int64;
  pending @5 :Int64;
  cpuTime @6 :Int64;
  runTime @7 :Int64;
}

struct Place {
  ahead @0 :Int64;
  atLeast @1 :Bool;
  users @2 :List(UserAhead);
  holders @3 :List(ShareHolder);
}

struct ShareTree {
  queues @0 :List(Data);
  factors @1 :ShareFactors;
  holders @2 :List(ShareHolder);
}

struct Application {
  name @0 :Data;
  description @1 :Data;
  default @2 :Bool;
  requirement @3 :Data;
  defaultRunLimit @4 :Int64;
  maxRunLimit @5 :Int64;
  maxJobSlots @6 :Int64;
}

struct UsageRange {
  resource @0 :Data;
  min @1 :ResmgrSchema.Value;
  max @2 :ResmgrSchema.Value;
}

struct AdvanceReservation {
  name @0 :Data;
  description @1 :Data;
  creator @2 :Data;
  created @3 :Int64;
  users @4 :List(Data);
  hosts @5 :List(Placement);
  begin @6 :Int64;
  end @7 :Int64;
  window @8 :Data;
  open @9 :Bool;
}

struct AdvanceReservationStatus {
  reservation @0 :AdvanceReservation;
  active @1 :Bool;
  from @2 :Int64;
  until @3 :Int64;
  slots @4 :List(Int64);
  used @5 :List(Int64);
  overrunning @6 :List(JobRef);
}

struct Backoff {
  job @0 :JobRef;
  until @1 :Int64;
  capped @2 :Bool;
}

struct RemoveAdvanceReservation {
  name @0 :Data;
}

struct DeviceUse {
  resource @0 :Data;
  id @1 :Data;
  uuid @2 :Data;
  model @3 :Data;
  memory @4 :Int64;
  reservedMemory @5 :Int64;
  shared @6 :Bool;
  running @7 :List(JobRef);
  suspended @8 :List(JobRef);
}

struct ElasticPool {
  name @0 :Data;
  min @1 :Int64;
  max @2 :Int64;
  idle @3 :Int64;
  startTimeout @4 :Int64;
  startDelay @5 :Int64;
  users @6 :List(Data);
  host @7 :Host;
  exceptions @8 :List(Host);
}

struct ElasticBackoff {
  pool @0 :Data;
  failures @1 :Int64;
  host @2 :Data;
  failure @3 :Data;
  at @4 :Int64;
  until @5 :Int64;
}

struct ElasticHost {
  name @0 :Data;
  pool @1 :Data;
  state @2 :Data;
  since @3 :Int64;
  idleSince @4 :Int64;
  users @5 :List(Data);
  failure @6 :Data;
}

struct ElasticStatus {
  name @0 :Data;
  min @1 :Int64;
  max @2 :Int64;
  users @3 :List(Data);
  hosts @4 :List(ElasticHost);
  draining @5 :List(Data);
  backoff @6 :ElasticBackoff;
}

struct Hindrance {
  reason @0 :Reason;
  held @1 :Bool;
  outside @2 :Bool;
  stale @3 :Bool;
}

struct Holdup {
  hindrances @0 :List(Hindrance);
  behind @1 :Bool;
  suspended @2 :Bool;
  jobs @3 :Int64;
}

struct JobSet {
  id @0 :Int64;
  jobs @1 :List(Int64);
  sets @2 :List(Int64);
}

const causeBeginTime :Text = "begin_time";
const causeDependency :Text = "dependency";
const causeHeld :Text = "held";
const causeHosts :Text = "hosts";
const causeInvalid :Text = "invalid";
const causeLimit :Text = "limit";
const causeLoad :Text = "load";
const causeLocked :Text = "locked";
const causeNever :Text = "never";
const causePreempted :Text = "preempted";
const causeQueueInactive :Text = "queue_inactive";
const causeReserved :Text = "reserved";
const causeResource :Text = "resource";
const causeSlots :Text = "slots";
const causeThrottle :Text = "throttle";
const causeUnexamined :Text = "unexamined";
const causeWindow :Text = "window";
const decisionKindDispatch :Text = "DISPATCH";
const decisionKindPend :Text = "PEND";
const decisionKindPreempt :Text = "PREEMPT";
const decisionKindResume :Text = "RESUME";
const decisionKindSuspend :Text = "SUSPEND";
const policyEasy :Text = "easy";
const policyFCFS :Text = "fcfs";
const policyGreedy :Text = "greedy";
const policyAdaptive :Text = "adaptive";
const causeAdvanceReservation :Text = "advance_reservation";
const causeBackoff :Text = "backoff";
const causeDelay :Text = "delay";
const causeElastic :Text = "elastic";
const elasticStateElasticOff :Text = "";
const elasticStateElasticStarting :Text = "starting";
const elasticStateElasticStopping :Text = "stopping";
const elasticStateElasticUp :Text = "up";
