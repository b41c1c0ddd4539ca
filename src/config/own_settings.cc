#include <cstdint>

#include "config/setting.h"

namespace ebb {

std::vector<Setting> OwnSettings(Config& config) {
  using namespace values;
  using enum SettingTrait;
  constexpr Flags<SettingTrait> kPlain;
  const std::vector<std::string_view> audiences = {"no", "yes", "local"};
  EncodingLimits& encoding = config.encoding;

  // clang-format off
  return {
      // Network.
      {"bind", WordList(config.bind, 16),
       "Addresses to listen on. One that starts with - may be unavailable."},
      {"port", Integer(config.port, 0, 65535),
       "The TCP port, or 0 for none."},
      {"unixsocket", Text(config.unixsocket),
       "The path of a Unix socket to listen on.", kFixed},
      {"unixsocketperm", Permissions(config.unixsocketperm),
       "Permissions of the Unix socket; 0 leaves them to the umask.", kFixed},
      {"tcp-backlog", Integer(config.tcp_backlog, 0, INT32_MAX),
       "Connections that may wait to be accepted.", kFixed},
      {"tcp-keepalive", Integer(config.tcp_keepalive, 0, INT32_MAX),
       "Seconds of silence before a new connection is probed; 0 for never."},
      {"protected-mode", YesNo(config.protected_mode),
       "Refuse clients from other hosts while there is no password."},
      {"io-threads", Integer(config.io_threads, 1, 128),
       "Threads that serve connections.", kFixed},

      // Clients.
      {"requirepass", Text(config.requirepass),
       "The password of the default user.", kSecret},
      {"maxclients", Integer(config.maxclients, 1, UINT32_MAX),
       "The most clients at one time."},
      {"timeout", Integer(config.timeout, 0, INT32_MAX),
       "Seconds after which an idle client is closed; 0 for never."},
      {"proto-max-bulk-len", Bytes(config.proto_max_bulk_len, 1 << 20),
       "The longest argument or string."},
      {"client-query-buffer-limit", Bytes(config.client_query_buffer_limit, 1 << 20),
       "Close a client with more than this waiting to be run."},
      {"client-output-buffer-limit", OutputLimits(config.client_output_buffer_limit),
       "Close a normal, replica or pubsub client whose unread replies pass the hard limit, or stay "
       "over the soft one."},
      {"maxmemory-clients", BytesOrPercentage(config.maxmemory_clients),
       "Close the largest clients when all their buffers pass this; 0 for no limit."},
      {"tracking-table-max-keys", Integer(config.tracking_table_max_keys),
       "The most keys remembered for CLIENT TRACKING; 0 for no limit."},
      {"enable-protected-configs", OneOf(config.enable_protected_configs, audiences),
       "Who may change protected settings with CONFIG SET.", kFixed},
      {"enable-debug-command", OneOf(config.enable_debug_command, audiences),
       "Who may run DEBUG.", kFixed},

      // Data.
      {"databases", Integer(config.databases, 1, 65536),
       "The number of databases.", kFixed},
      {"expiry-strategy", OneOf(config.expiry_strategy, {"exact", "periodic", "lazy"}),
       "Remove unread keys at their deadline, by sampling, or never."},
      {"hz", Clamped(config.hz, 1, 500),
       "Sampling rounds a second under the periodic strategy."},
      {"notify-keyspace-events", EventClasses(config.notify_keyspace_events),
       "Which keyspace events are published, and on which channels."},
      {"hash-max-listpack-entries", Integer(encoding.hash_max_listpack_entries),
       "The most fields in a packed hash.", kPlain, "hash-max-ziplist-entries"},
      {"hash-max-listpack-value", Bytes(encoding.hash_max_listpack_value),
       "The longest field or value in a packed hash.", kPlain, "hash-max-ziplist-value"},
      {"set-max-intset-entries", Integer(encoding.set_max_intset_entries),
       "The most members in a packed set of integers."},
      {"set-max-listpack-entries", Integer(encoding.set_max_listpack_entries),
       "The most members in any other packed set."},
      {"set-max-listpack-value", Integer(encoding.set_max_listpack_value),
       "The longest member in a packed set."},
      {"zset-max-listpack-entries", Integer(encoding.zset_max_listpack_entries),
       "The most members in a packed sorted set.", kPlain, "zset-max-ziplist-entries"},
      {"zset-max-listpack-value", Bytes(encoding.zset_max_listpack_value),
       "The longest member in a packed sorted set.", kPlain, "zset-max-ziplist-value"},
      {"list-max-listpack-size", Integer(encoding.list_max_listpack_size, INT32_MIN, INT32_MAX),
       "The most elements in one block of a list, or -1 to -5 for 4 KB to 64 KB.", kPlain,
       "list-max-ziplist-size"},
      {"hll-sparse-max-bytes", Bytes(encoding.hll_sparse_max_bytes),
       "The largest sparse HyperLogLog."},
      {"stream-node-max-bytes", Bytes(encoding.stream_node_max_bytes),
       "The size of one block of a stream."},
      {"stream-node-max-entries", Integer(encoding.stream_node_max_entries),
       "The most entries in one block of a stream."},
      {"stream-idmp-duration", Integer(config.stream_idmp_duration, 1, 86'400),
       "For how many seconds a new stream recognises a producer's repeated message."},
      {"stream-idmp-maxsize", Integer(config.stream_idmp_maxsize, 1, 10'000),
       "How many of each producer's messages a new stream remembers."},

      // Memory.
      {"maxmemory", Bytes(config.maxmemory),
       "The limit on memory for data; 0 for none."},
      {"maxmemory-policy",
       OneOf(config.maxmemory_policy,
             {"noeviction", "allkeys-lru", "allkeys-lfu", "allkeys-lrm", "allkeys-random",
              "allkeys-adaptive", "volatile-lru", "volatile-lfu", "volatile-lrm", "volatile-random",
              "volatile-adaptive", "volatile-ttl"}),
       "Which keys make room at the limit."},
      {"maxmemory-samples", Integer(config.maxmemory_samples, 1, 64),
       "How widely eviction looks for each victim."},
      {"lfu-log-factor", Integer(config.lfu_log_factor, 0, INT32_MAX),
       "How slowly a key's frequency counter rises."},
      {"lfu-decay-time", Integer(config.lfu_decay_time, 0, INT32_MAX),
       "Idle minutes for each step that the counter falls; 0 for never."},
      {"compaction", YesNo(config.compaction),
       "Move entries out of sparse pages, so that memory returns to the system."},

      // Scripts.
      {"busy-reply-threshold", Integer(config.busy_reply_threshold),
       "Milliseconds that a script runs before other clients get BUSY.", kPlain, "lua-time-limit"},
      {"script-memory-limit", Bytes(config.script_memory_limit, 1 << 20, INT32_MAX),
       "The most memory that Lua may hold for scripts, and again for functions."},

      // Observing.
      {"logfile", Text(config.logfile),
       "Where the log goes; empty for standard output.", kFixed},
      {"loglevel", OneOf(config.loglevel, {"debug", "verbose", "notice", "warning", "nothing"}),
       "The least important messages that are logged."},
      {"slowlog-log-slower-than", Integer(config.slowlog_log_slower_than, -1),
       "Microseconds from which a command enters the slow log; -1 for never."},
      {"slowlog-max-len", Integer(config.slowlog_max_len),
       "The most entries in the slow log."},
      {"slowlog-entry-max-argc", Integer(config.slowlog_entry_max_argc, 2, INT32_MAX),
       "The most arguments kept in an entry of the slow log."},
      {"slowlog-entry-max-string-len", Bytes(config.slowlog_entry_max_string_len, 1),
       "How much of each argument is kept there."},
      {"latency-monitor-threshold", Integer(config.latency_monitor_threshold),
       "Milliseconds from which LATENCY records an event; 0 for never."},
      {"latency-tracking", YesNo(config.latency_tracking),
       "Keep the distribution of each command's running time."},
      {"latency-tracking-info-percentiles", Percentiles(config.latency_tracking_info_percentiles),
       "Which percentiles of it INFO gives."},

      // Files.
      {"dir", Directory(config.dir),
       "The working directory, which holds the data files.", kProtected},
      {"save", SavePoints(config.save),
       "Take a snapshot after so many seconds with so many changes; \"\" for never."},
  };
  // clang-format on
}

}  // namespace ebb
