# Kept by wiregen from the Go types of workermgr. Ordinals never change.
@0xd6ba5d638a1ea92d;
using ResmgrSchema = import "/wire/schema/resmgr.capnp";

struct Attributes {
  type @0 :Data;
  model @1 :Data;
  cpuFactor @2 :Int64;
  cpus @3 :Int64;
  disks @4 :Int64;
  memory @5 :Int64;
  swap @6 :Int64;
  tmp @7 :Int64;
  devices @8 :ResmgrSchema.Devices;
}

struct Record {
  name @0 :Data;
  attributes @1 :Attributes;
  status @2 :UInt64;
  comment @3 :Data;
}

const actionClose :Text = "close";
const actionHide :Text = "hide";
const actionLock :Text = "lock";
const actionOpen :Text = "open";
const actionUnhide :Text = "unhide";
const actionUnlock :Text = "unlock";
const statusAdminBits :UInt64 = 30;
const statusClosed :UInt64 = 4;
const statusClosedByAdmin :UInt64 = 16;
const statusHidden :UInt64 = 8;
const statusLockedU :UInt64 = 2;
const statusUnavail :UInt64 = 1;
