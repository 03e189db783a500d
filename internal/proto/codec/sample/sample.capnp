# Kept by wiregen from the Go types of internal/proto/codec/sample. Ordinals never change.
@0xacbe4d71b20b4c8f;
using SchedSchema = import "/wire/schema/sched.capnp";
using TimeSchema = import "/wire/schema/time.capnp";
using WireSchema = import "/wire/schema/wire.capnp";

struct Empty {
}

struct ByPointer {
  jobRef @0 :SchedSchema.JobRef;
}

struct Choice {
  union {
    unset @0 :Void;
    byPointer @1 :ByPointer;
    empty @2 :Empty;
  }
}

struct Shapes {
  small @0 :Int64;
  large @1 :UInt64;
  ratio @2 :Float64;
  on @3 :Bool;
  state @4 :Data;
  raw @5 :Data;
  hash @6 :Data;
  at @7 :TimeSchema.Time;
  times @8 :List(TimeSchema.Time);
  waits @9 :List(Int64);
  flags @10 :List(Bool);
  words @11 :List(Data);
  limit @12 :List(Int64);
  name @13 :List(Data);
  deadline @14 :TimeSchema.Time;
  nothing @15 :Empty;
  job @16 :WireSchema.Job;
  changes @17 :List(SchedSchema.Change);
  choice @18 :Choice;
}
