@0xc4f1a7e25b90d36e;

struct Time {
  # Both fields are 0 for no time at all.
  seconds @0 :Int64;      # since 0001-01-01 00:00:00 UTC
  nanoseconds @1 :Int64;
}
