# Kept by wiregen from the Go types of resmgr. Ordinals never change.
@0x9d9c6760c5b4d890;

struct Definition {
  name @0 :Data;
  kind @1 :UInt64;
  description @2 :Data;
  consumable @3 :Bool;
  increasing @4 :Bool;
  dynamic @5 :Bool;
  shared @6 :Bool;
  preemptable @7 :Bool;
  memory @8 :Bool;
  total @9 :Data;
}

struct Value {
  kind @0 :UInt64;
  amount @1 :Int64;
  text @2 :Data;
}

struct NameValue {
  name @0 :Data;
  value @1 :Value;
}

struct Threshold {
  resource @0 :Data;
  sched @1 :Value;
  stop @2 :Value;
}

struct GPU {
  id @0 :Data;
  uuid @1 :Data;
  model @2 :Data;
  memory @3 :Int64;
}

struct Devices {
  gpus @0 :List(GPU);
  listsGPUs @1 :Bool;
  cpus @2 :List(Data);
}

const amountOne :Int64 = 10000;
const kindBool :UInt64 = 1;
const kindNumber :UInt64 = 2;
const kindString :UInt64 = 3;
