# Kept by wiregen from the Go types of workermgr. Ordinals never change.
@0xd6ba5d638a1ea92d;

struct Attributes {
  type @0 :Data;
  model @1 :Data;
  cpuFactor @2 :Int64;
  cpus @3 :Int64;
  disks @4 :Int64;
  memory @5 :Int64;
  swap @6 :Int64;
  tmp @7 :Int64;
}

struct Record {
  name @0 :Data;
  attributes @1 :Attributes;
  status @2 :UInt64;
  comment @3 :Data;
}
