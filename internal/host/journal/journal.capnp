# Kept by wiregen from the Go types of internal/host/journal. Ordinals never change.
@0xd0c555a3b434aea3;
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";

struct Holdings {
  tag @0 :Data;
  cgroups @1 :List(Data);
  spool @2 :Data;
}

struct Header {
  instance @0 :Data;
  completeIn @1 :Data;
  holdings @2 :Holdings;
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
}

struct Record {
  header @0 :Header;
  begin @1 :AgentprotoAttempt;
  end @2 :AgentprotoFinished;
  forget @3 :AgentprotoAttempt;
}

const endingExited :UInt64 = 0;
const endingKilled :UInt64 = 1;
const endingLost :UInt64 = 4;
const endingNotStarted :UInt64 = 2;
const endingPreExecFailed :UInt64 = 3;
