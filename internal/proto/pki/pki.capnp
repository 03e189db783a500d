# Kept by wiregen from the Go types of internal/proto/pki. Ordinals never change.
@0xf449eb8bf81ca29a;

struct Application {
  kind @0 :UInt64;
  token @1 :Data;
  request @2 :Data;
}

struct Grant {
  refusal @0 :Data;
  chain @1 :Data;
  authority @2 :Data;
}

const kindController :UInt64 = 2;
const kindHost :UInt64 = 1;
const kindOneHost :UInt64 = 3;
