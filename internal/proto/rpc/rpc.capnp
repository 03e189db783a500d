# Kept by wiregen from the Go types of internal/proto/rpc. Ordinals never change.
@0xc8ddbae38dedac73;
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Caller {
  user @0 :Data;
  uid @1 :UInt64;
  gid @2 :UInt64;
  groups @3 :List(UInt64);
}

struct Hello {
  version @0 :Int64;
  role @1 :Data;
  host @2 :Data;
  caller @3 :Caller;
  stream @4 :UInt64;
  direct @5 :Bool;
  address @6 :Data;
  software @7 :Software;
  resumes @8 :Bool;
  members @9 :List(Data);
  dismissed @10 :List(Data);
  knownLeader @11 :Data;
}

struct Welcome {
  version @0 :Int64;
  err @1 :WireSchema.Error;
  leader @2 :Data;
  software @3 :Software;
  term @4 :UInt64;
  dismissed @5 :List(Data);
}

struct Request {
  id @0 :UInt64;
  op @1 :Data;
  key @2 :Data;
  submission @3 :WireSchema.Submission;
  fields @4 :List(Data);
  filter @5 :WireSchema.Filter;
  job @6 :SchedSchema.JobRef;
  limit @7 :Int64;
  action @8 :WireSchema.Action;
  task @9 :WireSchema.Task;
  name @10 :Data;
  verb @11 :Data;
  text @12 :Data;
  packedEnv @13 :Data;
  follow @14 :Bool;
  keepEnv @15 :Bool;
  sameEnv @16 :Bool;
  patience @17 :Int64;
  report @18 :WireSchema.ReportQuery;
  audit @19 :AuditQuery;
  reservation @20 :WireSchema.ReservationRequest;
  force @21 :WireSchema.ForcedStart;
  table @22 :TableQuery;
  ends @23 :EndsQuery;
  pack @24 :Pack;
}

struct Reply {
  id @0 :UInt64;
  more @1 :Bool;
  err @2 :WireSchema.Error;
  receipt @3 :WireSchema.Receipt;
  page @4 :WireSchema.Page;
  submission @5 :WireSchema.Submission;
  results @6 :List(WireSchema.Result);
  why @7 :SchedSchema.Explanation;
  cluster @8 :WireSchema.Cluster;
  hosts @9 :List(WireSchema.Host);
  queues @10 :List(SchedSchema.QueueStatus);
  resources @11 :List(WireSchema.Resource);
  limits @12 :List(SchedSchema.LimitStatus);
  users @13 :List(WireSchema.User);
  events @14 :List(WireSchema.Event);
  peers @15 :List(WireSchema.Peer);
  warnings @16 :List(Data);
  data @17 :Data;
  demand @18 :List(SchedSchema.Demand);
  preview @19 :WireSchema.ReloadPreview;
  shares @20 :List(SchedSchema.ShareTree);
  jobGroups @21 :List(WireSchema.JobGroup);
  report @22 :WireSchema.Report;
  waits @23 :List(WireSchema.Wait);
  audit @24 :AuditPage;
  applications @25 :List(WireSchema.Application);
  reservations @26 :List(SchedSchema.AdvanceReservationStatus);
  table @27 :Table;
  ends @28 :Ends;
  elastic @29 :List(SchedSchema.ElasticStatus);
  pack @30 :PackAnswer;
  briefs @31 :List(Brief);
}

struct Chunk {
  kind @0 :UInt64;
  data @1 :Data;
  a @2 :Int64;
  b @3 :Int64;
  number @4 :Int64;
}

struct Software {
  release @0 :Data;
  level @1 :Int64;
}

struct AuditQuery {
  since @0 :TimeSchema.Time;
  until @1 :TimeSchema.Time;
  after @2 :Int64;
}

struct AuditPage {
  entries @0 :List(WireSchema.AuditEntry);
  next @1 :Int64;
}

struct TableQuery {
  job @0 :SchedSchema.JobRef;
  elements @1 :Bool;
  before @2 :Int64;
  sort @3 :Data;
  descending @4 :Bool;
  offset @5 :Int64;
  limit @6 :Int64;
}

struct EndsQuery {
  interval @0 :Int64;
  intervals @1 :Int64;
}

struct StateCount {
  state @0 :Data;
  count @1 :Int64;
}

struct TableRow {
  job @0 :WireSchema.Job;
  array @1 :List(StateCount);
}

struct Table {
  rows @0 :List(TableRow);
  total @1 :Int64;
  counts @2 :List(StateCount);
  before @3 :Int64;
}

struct Ends {
  since @0 :TimeSchema.Time;
  done @1 :List(Int64);
  exited @2 :List(Int64);
  latest @3 :List(WireSchema.Job);
}

struct PackedJob {
  submission @0 :WireSchema.Submission;
  sameEnv @1 :Bool;
}

struct Pack {
  first @0 :Int64;
  jobs @1 :List(PackedJob);
}

struct PackAnswer {
  receipts @0 :List(WireSchema.Receipt);
  refusal @1 :WireSchema.Error;
}

struct Brief {
  jobs @0 :List(SchedSchema.JobRef);
  state @1 :Data;
  user @2 :Data;
  jobGroup @3 :Data;
  application @4 :Data;
  hosts @5 :List(SchedSchema.Placement);
}

const chunkKindCloseStdin :UInt64 = 4;
const chunkKindExit :UInt64 = 7;
const chunkKindFailure :UInt64 = 8;
const chunkKindResize :UInt64 = 5;
const chunkKindSignal :UInt64 = 6;
const chunkKindStderr :UInt64 = 3;
const chunkKindStdin :UInt64 = 1;
const chunkKindStdout :UInt64 = 2;
const opAdminHost :Text = "admin-host";
const opAdminQueue :Text = "admin-queue";
const opAttach :Text = "attach";
const opBackup :Text = "backup";
const opCancel :Text = "cancel";
const opCheck :Text = "check";
const opCluster :Text = "cluster";
const opControl :Text = "control";
const opHosts :Text = "hosts";
const opJobs :Text = "jobs";
const opLaunch :Text = "launch";
const opLimits :Text = "limits";
const opModify :Text = "modify";
const opPeek :Text = "peek";
const opPeers :Text = "peers";
const opQueues :Text = "queues";
const opReload :Text = "reload";
const opRemovePeer :Text = "remove-peer";
const opResources :Text = "resources";
const opSubmission :Text = "submission";
const opSubmit :Text = "submit";
const opToken :Text = "token";
const opUsers :Text = "users";
const opWait :Text = "wait";
const opWaitFor :Text = "wait-for";
const opWatch :Text = "watch";
const opWhy :Text = "why";
const roleAgent :Text = "agent";
const roleClient :Text = "client";
const roleEnrol :Text = "enrol";
const rolePeer :Text = "peer";
const roleRaft :Text = "raft";
const roleRelay :Text = "relay";
const roleStream :Text = "stream";
const levelFirst :Int64 = 1;
const levelSecond :Int64 = 2;
const opDemand :Text = "demand";
const chunkKindAck :UInt64 = 11;
const chunkKindBegin :UInt64 = 10;
const chunkKindLeave :UInt64 = 12;
const chunkKindReady :UInt64 = 9;
const opResume :Text = "resume";
const opPreviewReload :Text = "preview-reload";
const opWithdraw :Text = "withdraw-token";
const opJobGroup :Text = "job-group";
const opJobGroups :Text = "job-groups";
const opShares :Text = "shares";
const opAudit :Text = "audit";
const opReport :Text = "report";
const opWaits :Text = "waits";
const opApplications :Text = "applications";
const opCheckWhen :Text = "check-when";
const opAddReservation :Text = "add-reservation";
const opForce :Text = "force";
const opRemoveReservation :Text = "remove-reservation";
const opReservations :Text = "reservations";
const opEnds :Text = "ends";
const opJobTable :Text = "job-table";
const opPool :Text = "pool";
const opElastic :Text = "elastic";
const opSubmitPack :Text = "submit-pack";
const opModifyAll :Text = "modify-all";
