# Kept by wiregen from the Go types of wire/recording. Ordinals never change.
@0xec7c7cfeb1f40846;
using SchedSchema = import "/wire/schema/sched.capnp";

struct Header {
  round @0 :Int64;
  now @1 :Int64;
  zone @2 :Int64;
  digest @3 :UInt64;
  continues @4 :Bool;
  lost @5 :Int64;
  cause @6 :Data;
}

struct Record {
  changes @0 :List(SchedSchema.Change);
  decisions @1 :List(SchedSchema.Decision);
  warnings @2 :List(Data);
  now @3 :Int64;
  wake @4 :Int64;
  zone @5 :Int64;
  budget @6 :Int64;
  digest @7 :UInt64;
  estimates @8 :List(SchedSchema.PoolEstimate);
  elastic @9 :List(SchedSchema.ElasticHost);
}
