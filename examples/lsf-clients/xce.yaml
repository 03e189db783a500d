# Two slots, so that the workflows' jobs have to queue.
hosts:
  - {match: default, slots: 2}
