# Kept by wiregen from the Go types of internal/rpc. Ordinals never change.
@0xc8ddbae38dedac73;
using SchedSchema = import "/wire/schema/sched.capnp";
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
}

struct Welcome {
  version @0 :Int64;
  err @1 :WireSchema.Error;
  leader @2 :Data;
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
}

struct Chunk {
  kind @0 :UInt64;
  data @1 :Data;
  a @2 :Int64;
  b @3 :Int64;
}
