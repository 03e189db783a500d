openapi: 3.0.3
info:
  title: XCE
  version: "1"
  description: >-
    The read-only state of an XCE cluster. Later releases may add routes, parameters, fields and kinds of event.
    Commands, scripts and environments are never served. With the header `Cache-Control: max-stale`, a request may get
    an answer that was made for another. The header `Age` gives the age of an answer in seconds.
  license: {name: Apache-2.0}
security: [{}, {bearer: []}, {basic: []}]
paths:
  /api/v1/cluster:
    get:
      operationId: getCluster
      summary: The cluster's name, release, policy and time
      responses:
        "200":
          description: The cluster.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Cluster"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs:
    get:
      operationId: listJobs
      summary: Jobs and array elements, in order of id and index
      parameters:
        - {name: id, in: query, schema: {$ref: "#/components/schemas/JobRef"}, description: "One job, or each element of an array, ended or not."}
        - {name: state, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
        - {name: all, in: query, schema: {type: boolean}, description: Include jobs that have ended.}
        - {name: user, in: query, schema: {type: string, maxLength: 1024}}
        - {name: queue, in: query, schema: {type: string, maxLength: 1024}}
        - {name: project, in: query, schema: {type: string, maxLength: 1024}}
        - {name: host, in: query, schema: {type: string, maxLength: 1024}}
        - {name: name, in: query, schema: {type: string, maxLength: 1024}, description: "The job's name; * stands for any text."}
        - {name: search, in: query, schema: {type: string, maxLength: 1024}, description: "Text to find in the id, name, user, queue or project."}
        - {name: forecast, in: query, schema: {type: boolean}, description: Say when each waiting job will start.}
        - {name: after, in: query, schema: {$ref: "#/components/schemas/JobRef"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: One page. It may be short, so follow Link until there is none.
          headers:
            Link: {description: 'The next page, as <URL>; rel="next".', schema: {type: string}}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{id}:
    get:
      operationId: getJob
      summary: One job, with its history, why it waits and when it will start
      parameters:
        - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/JobRef"}}
      responses:
        "200":
          description: The job, however long ago it ended. For a whole array, its first waiting element, or else its first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/job-table:
    get:
      operationId: getJobTable
      summary: Jobs with their totals, sorted, and with an array as one row
      parameters:
        - {name: id, in: query, schema: {$ref: "#/components/schemas/JobRef"}, description: "Only this job, array or element."}
        - {name: elements, in: query, schema: {type: boolean}, description: Give each element of an array a row.}
        - {name: state, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/State"}}, description: All states by default.}
        - {name: user, in: query, schema: {type: string, maxLength: 1024}}
        - {name: queue, in: query, schema: {type: string, maxLength: 1024}}
        - {name: project, in: query, schema: {type: string, maxLength: 1024}, description: "A job that names none is in default."}
        - {name: host, in: query, schema: {type: string, maxLength: 1024}, description: "Elements then have rows of their own."}
        - {name: name, in: query, schema: {type: string, maxLength: 1024}, description: "The job's name; * stands for any text."}
        - {name: search, in: query, schema: {type: string, maxLength: 1024}, description: "Text to find in the id, name, user, queue or project."}
        - {name: before, in: query, schema: {type: integer, format: int64, minimum: 1}, description: Only jobs with lower ids.}
        - {name: sort, in: query, schema: {type: string, pattern: "^-?(id|name|user|queue|state|slots|elapsed)$", default: "-id"}, description: With - before it the greatest come first.}
        - {$ref: "#/components/parameters/Offset"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: Some of the rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/JobTable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/hosts:
    get:
      operationId: listHosts
      summary: Hosts, in order of name
      parameters:
        - {name: all, in: query, schema: {type: boolean}, description: Include hidden hosts.}
      responses:
        "200":
          description: The hosts.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Host"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/hosts/{name}:
    get:
      operationId: getHost
      summary: One host, hidden or not
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The host.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Host"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/host-table:
    get:
      operationId: getHostTable
      summary: Hosts with their totals, sorted, without hidden ones
      parameters:
        - {name: search, in: query, schema: {type: string, maxLength: 1024}, description: "Text to find in the name, comment or fault."}
        - {name: status, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/HostStatus"}}}
        - {name: sort, in: query, schema: {type: string, pattern: "^-?(name|status|slots|slots_used|ut|mem)$", default: "name"}, description: With - before it the greatest come first.}
        - {$ref: "#/components/parameters/Offset"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: Some of the rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/HostTable"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/elastic:
    get:
      operationId: listElasticPools
      summary: Elastic pools and their hosts
      responses:
        "200":
          description: The pools.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/ElasticPool"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/queues:
    get:
      operationId: listQueues
      summary: Queues
      responses:
        "200":
          description: The queues.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/waiting:
    get:
      operationId: listWaiting
      summary: The jobs that wait, counted by queue and reason
      parameters:
        - {name: user, in: query, schema: {type: string, maxLength: 1024}}
        - {name: queue, in: query, schema: {type: string, maxLength: 1024}}
      responses:
        "200":
          description: The 1,000 commonest reasons, commonest first.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Waiting"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users:
    get:
      operationId: listUsers
      summary: The slots of those who have jobs that have not ended
      responses:
        "200":
          description: The users, in order of name.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/User"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/shares:
    get:
      operationId: listShares
      summary: The trees of fair share
      responses:
        "200":
          description: The trees.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/ShareTree"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/resources:
    get:
      operationId: listResources
      summary: The catalogue of resources, with the pools of shared ones
      responses:
        "200":
          description: The resources, in order of name.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Resource"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/pools/{name}:
    get:
      operationId: getPool
      summary: One pool, with all who hold it, whether or not a server reports to it
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: sort, in: query, schema: {type: string, pattern: "^-?(job|user|charged|note)$", default: "-job"}, description: With - before it the greatest come first.}
        - {$ref: "#/components/parameters/Offset"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: The pool. The parameters sort and page its holders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Pool"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/reservations:
    get:
      operationId: listReservations
      summary: Advance reservations and drains
      responses:
        "200":
          description: The reservations, in order of name.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Reservation"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/throughput:
    get:
      operationId: getThroughput
      summary: The numbers of jobs that have ended, over time
      parameters:
        - {name: period, in: query, schema: {type: string, enum: [10m, 1h, 24h], default: 1h}}
      responses:
        "200":
          description: The numbers.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Throughput"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/report:
    get:
      operationId: getReport
      summary: What jobs have used in a period, by all their attempts
      parameters:
        - {name: by, in: query, description: "Keys, parted by commas: user, project, queue, group, job_group or month.", schema: {type: string, default: user}}
        - {name: since, in: query, description: "A time such as 2026-03, 2026-03-09T14:30, or 7d for a week ago.", schema: {type: string}}
        - {name: until, in: query, description: The period ends just before this time., schema: {type: string}}
        - {name: user, in: query, schema: {type: string}}
        - {name: project, in: query, schema: {type: string}}
        - {name: queue, in: query, schema: {type: string}}
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/summary:
    get:
      operationId: getSummary
      summary: Hosts, queues, pools and the last ten minutes at a glance
      responses:
        "200":
          description: The summary. In a large cluster it may be up to 10 seconds old.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Summary"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events:
    get:
      operationId: watch
      summary: Changes to jobs and hosts, as server-sent events
      description: >-
        The first event is `ready`. The data of `job` is a Job, and that of `host` and `host_removed` is a Host.
        `ping` comes every 5 seconds. The stream ends if events were missed; connect again, and list after `ready`.
      responses:
        "200":
          description: The stream.
          content:
            text/event-stream:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      responses:
        "200":
          description: OpenAPI 3.0.
          content:
            application/yaml: {}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: getHealth
      summary: Whether a leading controller answers
      security: []
      responses:
        "200":
          description: It does. Otherwise the status is 503.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics, all named xce_*
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "Any user name, with the token as the password."}
  parameters:
    Offset: {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 100000}, description: The number of rows to skip.}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
  responses:
    Error:
      description: "400 bad parameter, 401 no token, 403 foreign Host header, 404 not found, 405 not GET, 501 the leader's release is too old, 503 no controller."
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
  schemas:
    JobRef: {type: string, pattern: '^\d+(\[\d+\])?$', example: "12[3]"}
    State: {type: string, enum: [PEND, PSUSP, RUN, SSUSP, USUSP, UNKWN, ZOMBI, DONE, EXIT]}
    HostStatus:
      type: string
      enum: [ok, unavail, closed_Adm, closed_Lock, closed_Sick, closed_Wind, closed_Excl, closed_Full, closed_Busy]
    Time: {type: string, format: date-time}
    Job:
      type: object
      required: [id, index, name, user, queue, state, exit_code, exit_reason, exit_message, hosts, pend_reason,
        project, slots, resreq, attempt, run_limit_s, cpu_time_s, peak_memory_bytes]
      properties:
        id: {type: integer, format: int64}
        index: {type: integer, description: "0 outside arrays, and in an event about all waiting elements of one."}
        name: {type: string}
        user: {type: string}
        queue: {type: string}
        state: {$ref: "#/components/schemas/State"}
        exit_code: {type: integer, nullable: true, description: Null until the job has ended.}
        exit_reason: {type: string, example: TERM_MEMLIMIT}
        exit_message: {type: string}
        hosts: {type: array, items: {type: string}}
        pend_reason: {type: string, description: One line. Empty in events.}
        project: {type: string}
        job_group: {type: string}
        application: {type: string}
        reservation: {type: string}
        slots: {type: integer}
        resreq: {type: string}
        attempt: {type: integer, description: The number of dispatches so far.}
        devices:
          type: array
          description: The GPUs and CPUs that the job was given.
          items:
            type: object
            required: [host, type, ids, shared]
            properties:
              host: {type: string}
              type: {type: string, enum: [gpu, cpu]}
              ids: {type: array, items: {type: string}}
              shared: {type: boolean}
        submitted: {$ref: "#/components/schemas/Time"}
        started: {$ref: "#/components/schemas/Time"}
        ended: {$ref: "#/components/schemas/Time"}
        run_limit_s: {type: number}
        cpu_time_s: {type: number}
        memory_bytes: {type: integer, format: int64, description: What a job that has started holds now. Absent if that is not known.}
        peak_memory_bytes: {type: integer, format: int64}
        history:
          type: array
          items:
            type: object
            required: [time, state, text]
            properties:
              time: {$ref: "#/components/schemas/Time"}
              state: {$ref: "#/components/schemas/State"}
              text: {type: string}
        why: {$ref: "#/components/schemas/Why"}
        forecast: {$ref: "#/components/schemas/Forecast"}
        array: {$ref: "#/components/schemas/StateCounts"}
    StateCounts: {type: object, description: Jobs and array elements by state. A state that has none is left out., additionalProperties: {type: integer}}
    JobTable:
      type: object
      required: [total, counts, rows]
      properties:
        total: {type: integer, description: All the rows that match.}
        counts: {$ref: "#/components/schemas/StateCounts"}
        before: {type: integer, format: int64, description: "If present, jobs below this id that have ended were not looked at. Pass it as before to go on."}
        rows:
          type: array
          description: >-
            A row for a whole array has `array`, which counts all its elements. Its other fields are those of one element
            that matches: if it can, one that waits.
          items: {$ref: "#/components/schemas/Job"}
    Forecast:
      type: object
      description: When a waiting job will start. From getJob, and from listJobs on request. A time that is not known is left out.
      properties:
        earliest: {$ref: "#/components/schemas/Time"}
        likely: {$ref: "#/components/schemas/Time"}
        latest: {$ref: "#/components/schemas/Time"}
        unknown: {type: string, description: Why a time is left out.}
        made: {$ref: "#/components/schemas/Time"}
    Why:
      type: object
      description: Only from getJob, for a job that waits or is suspended.
      required: [cause, subject, summary, hosts, holders, more_holders, reserved]
      properties:
        cause: {type: string, example: resource}
        subject: {type: string, description: "The resource, limit or queue concerned."}
        summary: {type: string}
        hosts:
          type: array
          description: The hosts that cannot take the job, by cause.
          items:
            type: object
            required: [count, cause, examples]
            properties:
              count: {type: integer}
              cause: {type: string}
              examples: {type: array, items: {type: string}}
        holders:
          type: array
          description: Jobs that hold what this one needs.
          items:
            type: object
            required: [id, index, user, holds]
            properties:
              id: {type: integer, format: int64}
              index: {type: integer}
              user: {type: string}
              holds: {type: string}
              estimated_end: {$ref: "#/components/schemas/Time"}
        more_holders: {type: integer}
        reserved: {type: boolean, description: Later jobs may not delay this one.}
        reserved_start: {$ref: "#/components/schemas/Time"}
        note: {type: string, description: "A line from the scheduler's strategy, if it has one."}
        place:
          type: object
          description: Only for a job that waits its turn.
          required: [ahead, at_least]
          properties:
            ahead: {type: integer, description: The jobs and array elements that come first.}
            at_least: {type: boolean, description: The count was given up there.}
    Host:
      type: object
      required: [name, status, slots, slots_used, resources, used, comment, fault, hidden, version, level, devices]
      properties:
        name: {type: string}
        status: {$ref: "#/components/schemas/HostStatus"}
        slots: {type: integer}
        slots_used: {type: integer}
        resources:
          type: object
          description: Attributes, configured resources and load, by name. Memory is in MB.
          additionalProperties:
            oneOf: [{type: boolean}, {type: number}, {type: string}]
        used:
          type: object
          description: What jobs have reserved, by name.
          additionalProperties: {type: number}
        comment: {type: string}
        fault: {type: string, description: "Why the host has closed itself, or empty."}
        hidden: {type: boolean}
        version: {type: string, description: "The worker's release. Empty while the host is unavailable, and for the first release."}
        level: {type: integer, description: "The feature level that the worker supports, or 0 while the host is unavailable."}
        devices:
          type: array
          description: The host's GPUs, and then the CPUs that jobs are bound to.
          items:
            type: object
            required: [type, id, shared, jobs, suspended_jobs]
            properties:
              type: {type: string, enum: [gpu, cpu]}
              id: {type: string}
              uuid: {type: string}
              model: {type: string}
              memory_mb: {type: number}
              reserved_memory_mb: {type: number}
              shared: {type: boolean}
              jobs: {type: array, items: {type: string, example: "12[3]"}}
              suspended_jobs: {type: array, items: {type: string}}
    Queue:
      type: object
      required: [name, description, priority, default, status, pending, running, suspended,
        pending_slots, running_slots, suspended_slots]
      properties:
        name: {type: string}
        description: {type: string}
        priority: {type: integer}
        default: {type: boolean}
        status: {type: string, enum: ["Open:Active", "Open:Inact", "Closed:Active", "Closed:Inact"]}
        pending: {type: integer}
        running: {type: integer}
        suspended: {type: integer}
        pending_slots: {type: integer}
        running_slots: {type: integer}
        suspended_slots: {type: integer}
    Resource:
      type: object
      required: [name, type, description, builtin, consumable, dynamic, pools]
      properties:
        name: {type: string}
        type: {type: string, enum: [bool, number, string]}
        description: {type: string}
        builtin: {type: boolean}
        consumable: {type: boolean}
        dynamic: {type: boolean}
        pools:
          type: array
          items: {$ref: "#/components/schemas/Pool"}
    Pool:
      type: object
      required: [name, hosts, total, reported, used, available, outside, stale, holders, outside_holders, more_holders]
      properties:
        name: {type: string}
        hosts: {type: array, items: {type: string}}
        total: {type: number, nullable: true}
        reported: {type: number, nullable: true, description: "The free amount that the resource's command last printed."}
        used: {type: number}
        available: {type: number}
        outside: {type: number, nullable: true, description: "What is used outside the cluster, if that is known."}
        stale: {type: string, description: "Why the pool starts nothing, or empty."}
        holders:
          type: array
          description: The jobs that have reserved or checked out some of it. Only getPool lists them for a pool without reports.
          items:
            type: object
            required: [job, user, reserved, checked_out, charged, note]
            properties:
              job: {type: string}
              user: {type: string}
              reserved: {type: number}
              checked_out: {type: number, nullable: true}
              charged: {type: number}
              note: {type: string, enum: ["", unused, unreserved, suspended, not_returned]}
        outside_holders:
          type: array
          items:
            type: object
            required: [user, host, checked_out]
            properties:
              user: {type: string}
              host: {type: string}
              checked_out: {type: number}
        more_holders: {type: integer, description: The holders that are left out.}
        resource: {type: string, description: Only from getPool.}
        total_holders: {type: integer, description: Only from getPool. The jobs on all pages of holders.}
    Report:
      type: object
      required: [rows, warnings]
      properties:
        warnings: {type: array, items: {type: string}, description: Why the report may be incomplete.}
        rows:
          type: array
          items:
            type: object
            description: It has only those of the first six fields that the report is grouped by.
            properties:
              user: {type: string}
              project: {type: string}
              queue: {type: string}
              group: {type: string}
              job_group: {type: string}
              month: {type: string, example: 2026-03}
              jobs: {type: integer, description: Jobs and array elements that ended in the period.}
              done: {type: integer}
              exited: {type: integer}
              attempts: {type: integer, description: Dispatches in the period. The waits are those before them.}
              slot_hours: {type: number}
              suspended_slot_hours: {type: number, description: No other hours include this time.}
              cpu_hours: {type: number}
              gpu_hours: {type: number}
              licence_hours: {type: number}
              licences: {type: object, additionalProperties: {type: number}, description: The same hours by resource.}
              wait_hours: {type: number}
              mean_wait_s: {type: number}
              max_wait_s: {type: number}
              reserved_gb_hours: {type: number}
              peak_gb_hours: {type: number, description: Each attempt's peak memory times its run time.}
              max_reserved_bytes: {type: integer, format: int64}
              max_peak_bytes: {type: integer, format: int64}
    ElasticPool:
      type: object
      required: [name, min, max, users, hosts, failures]
      properties:
        name: {type: string}
        min: {type: integer}
        max: {type: integer}
        users: {type: array, items: {type: string}, description: Empty if it is for all.}
        hosts:
          type: array
          description: Those that are not off.
          items:
            type: object
            required: [name, state, since]
            properties:
              name: {type: string}
              state: {type: string, enum: [starting, up, draining, stopping]}
              since: {$ref: "#/components/schemas/Time"}
              idle_since: {$ref: "#/components/schemas/Time"}
              failure: {type: string}
        failures: {type: integer, description: The starts that have failed since a host last joined.}
        failed_host: {type: string}
        failure: {type: string}
        retry_at: {$ref: "#/components/schemas/Time"}
    Summary:
      type: object
      required: [cluster, version, policy, time, hosts, queues, shared_resources, throughput, recently_ended]
      properties:
        cluster: {type: string}
        version: {type: string}
        policy: {type: string}
        time: {$ref: "#/components/schemas/Time"}
        hosts:
          type: array
          items:
            type: object
            required: [name, status, slots, slots_used, ut]
            properties:
              name: {type: string}
              status: {$ref: "#/components/schemas/HostStatus"}
              slots: {type: integer}
              slots_used: {type: integer}
              ut: {type: number, description: "CPU use, from 0 to 1."}
              comment: {type: string}
              fault: {type: string}
        queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        shared_resources: {type: array, items: {$ref: "#/components/schemas/Resource"}}
        throughput: {$ref: "#/components/schemas/Throughput"}
        recently_ended: {type: array, items: {$ref: "#/components/schemas/Job"}, description: "The last 20 ends, oldest first, of those since this controller started and those of the last ten minutes."}
    Throughput:
      type: object
      description: Jobs and array elements that ended in each interval, oldest first, as a report counts them. The last interval is still filling.
      required: [interval_s, done, exited]
      properties:
        since: {$ref: "#/components/schemas/Time"}
        interval_s: {type: integer}
        done: {type: array, items: {type: integer}}
        exited: {type: array, items: {type: integer}}
        unknown: {type: string, description: "Only in the summary, while the leader's release cannot count them. The numbers are then 0."}
    Cluster:
      type: object
      required: [name, version, policy, leader, time]
      properties:
        name: {type: string}
        version: {type: string, description: The leader's release.}
        policy: {type: string}
        leader: {type: string, description: The name of the leader's machine.}
        time: {$ref: "#/components/schemas/Time"}
    HostTable:
      type: object
      required: [total, counts, rows]
      properties:
        total: {type: integer}
        counts: {type: object, additionalProperties: {type: integer}, description: "The hosts that the search finds, by status, whichever are asked for."}
        rows: {type: array, items: {$ref: "#/components/schemas/Host"}}
    Waiting:
      type: object
      required: [queue, cause, subject, jobs]
      properties:
        queue: {type: string}
        cause: {type: string, example: resource}
        subject: {type: string}
        jobs: {type: integer}
    User:
      type: object
      required: [name, pending_slots, running_slots, suspended_slots]
      properties:
        name: {type: string}
        pending_slots: {type: integer, description: Held jobs count too.}
        running_slots: {type: integer}
        suspended_slots: {type: integer}
    ShareTree:
      type: object
      required: [queues, cpu_time_factor, run_time_factor, run_job_factor, history_s, holders]
      properties:
        queues: {type: array, items: {type: string}}
        cpu_time_factor: {type: number}
        run_time_factor: {type: number}
        run_job_factor: {type: number}
        history_s: {type: number}
        holders:
          type: array
          items:
            type: object
            required: [name, path, group, shares, entitled, held, priority, slots, pending, cpu_time_s, run_time_s]
            properties:
              name: {type: string}
              path: {type: string, example: eng/chips/ann}
              group: {type: boolean}
              shares: {type: integer}
              entitled: {type: number, description: Its part of the whole if all the holders listed had jobs waiting.}
              held: {type: number, description: Its part of the slots held.}
              priority: {type: number}
              slots: {type: integer}
              pending: {type: integer}
              cpu_time_s: {type: number}
              run_time_s: {type: number}
    Reservation:
      type: object
      required: [name, description, creator, users, hosts, window, active, slots, slots_used, overrunning]
      properties:
        name: {type: string}
        description: {type: string}
        creator: {type: string}
        users: {type: array, items: {type: string}, description: Empty for maintenance.}
        hosts: {type: array, items: {type: string}}
        window: {type: string, description: "When it is active each week, or empty."}
        active: {type: boolean}
        from: {type: string, format: date-time, description: "The start of what is left of its present period, or else of its next."}
        until: {type: string, format: date-time, description: Absent if that period has no end.}
        slots: {type: integer}
        slots_used: {type: integer}
        overrunning: {type: array, items: {$ref: "#/components/schemas/JobRef"}, description: Other jobs that hold its slots and may not end in time.}
