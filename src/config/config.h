#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/flags.h"
#include "base/log.h"
#include "config/rule.h"

namespace ebb {

enum class ExpiryStrategy : uint8_t { kExact, kPeriodic, kLazy };

enum class EvictionPolicy : uint8_t {
  kNoEviction,
  kAllKeysLru,
  kAllKeysLfu,
  kAllKeysLrm,
  kAllKeysRandom,
  kAllKeysAdaptive,
  kVolatileLru,
  kVolatileLfu,
  kVolatileLrm,
  kVolatileRandom,
  kVolatileAdaptive,
  kVolatileTtl,
};

// The letters of notify-keyspace-events.
enum class EventClass : uint32_t {
  kKeyspaceChannel = 1 << 0,           // K
  kKeyeventChannel = 1 << 1,           // E
  kGeneric = 1 << 2,                   // g
  kString = 1 << 3,                    // $
  kList = 1 << 4,                      // l
  kSet = 1 << 5,                       // s
  kHash = 1 << 6,                      // h
  kSortedSet = 1 << 7,                 // z
  kExpired = 1 << 8,                   // x
  kEvicted = 1 << 9,                   // e
  kStream = 1 << 10,                   // t
  kKeyMiss = 1 << 11,                  // m
  kModule = 1 << 12,                   // d
  kNewKey = 1 << 13,                   // n
  kOverwritten = 1 << 14,              // o
  kTypeChanged = 1 << 15,              // c
  kArray = 1 << 16,                    // a
  kSubkeyspaceChannel = 1 << 17,       // S
  kSubkeyeventChannel = 1 << 18,       // T
  kSubkeyspaceItemChannel = 1 << 19,   // I
  kSubkeyspaceEventChannel = 1 << 20,  // V
};
EBB_FLAGS(EventClass)

enum class ClientClass : uint8_t { kNormal, kReplica, kPubSub };

// Zero turns a limit off.
struct OutputLimit {
  int64_t hard_bytes = 0;
  int64_t soft_bytes = 0;
  int64_t soft_seconds = 0;
};

// A number of bytes, or a percentage of maxmemory.
struct BytesOrPercent {
  int64_t amount = 0;
  bool is_percent = false;
};

// Who may use something dangerous: nobody, everybody, or clients on this host.
enum class Audience : uint8_t { kNobody, kEverybody, kLocal };

// Which channels a new user has.
enum class InitialChannels : uint8_t { kAll, kNone };

// Snapshot once this long has passed since the last, if there have been this many changes.
struct SavePoint {
  int64_t seconds = 0;
  int64_t changes = 0;
};

enum class FsyncPolicy : uint8_t { kEverySecond, kAlways, kNever };

struct HostAndPort {
  std::string host;
  int64_t port = 0;

  auto operator<=>(const HostAndPort&) const = default;
};

// How a signal stops the server: SHUTDOWN's options.
enum class ShutdownOption : uint8_t {
  kSave = 1 << 0,
  kNoSave = 1 << 1,
  kNow = 1 << 2,
  kForce = 1 << 3,
  kSafe = 1 << 4,  // These two are Valkey's, for cluster mode, and are only read back.
  kFailover = 1 << 5,
};
EBB_FLAGS(ShutdownOption)

enum class Supervisor : uint8_t { kNone, kSystemd, kAuto };

enum class ClientCertificates : uint8_t { kRequired, kIgnored, kOptional };

// The part of a client's certificate that names its user.
enum class CertificateField : uint8_t { kNone, kCommonName };

struct TlsIdentity {
  std::string cert_file;
  std::string key_file;
  std::string key_file_pass;
};

// The settings whose names start with tls-.
struct TlsConfig {
  int64_t port = 0;
  bool replication = false;
  bool cluster = false;
  TlsIdentity server;
  TlsIdentity client;
  std::string ca_cert_file;
  std::string ca_cert_dir;
  ClientCertificates auth_clients = ClientCertificates::kRequired;
  CertificateField auth_clients_user = CertificateField::kNone;
  std::string protocols;
  std::string ciphers;
  std::string ciphersuites;
  bool prefer_server_ciphers = false;
  std::string dh_params_file;
  bool session_caching = true;
  int64_t session_cache_size = 20'480;
  int64_t session_cache_timeout = 300;
};

// When a collection leaves its packed form.
struct EncodingLimits {
  int64_t hash_max_listpack_entries = 512;
  int64_t hash_max_listpack_value = 64;
  int64_t set_max_intset_entries = 512;
  int64_t set_max_listpack_entries = 128;
  int64_t set_max_listpack_value = 64;
  int64_t zset_max_listpack_entries = 128;
  int64_t zset_max_listpack_value = 64;
  int64_t list_max_listpack_size = -2;
  int64_t hll_sparse_max_bytes = 3000;
  int64_t stream_node_max_bytes = 4096;
  int64_t stream_node_max_entries = 100;
};

// The value of every setting, each under its own name, and so also the defaults. Guarded by the
// engine lock: parts read it when they need it, and CONFIG SET takes effect by writing it.
struct Config {
  // The process.
  bool daemonize = false;
  std::string pidfile;
  Supervisor supervised = Supervisor::kNone;

  // Network.
  std::vector<std::string> bind = {"127.0.0.1", "-::1"};
  int64_t port = 6379;
  std::string unixsocket;
  int64_t unixsocketperm = 0;
  int64_t tcp_backlog = 511;
  int64_t tcp_keepalive = 300;
  bool protected_mode = true;
  int64_t io_threads = 1;
  TlsConfig tls;
  int64_t max_new_tls_connections_per_cycle = 1;

  // Clients.
  std::string requirepass;
  std::vector<std::vector<std::string>> users;             // Each is a name and its rules.
  std::vector<std::vector<std::string>> renamed_commands;  // Each is a name and its new one.
  std::string aclfile;
  InitialChannels acl_pubsub_default = InitialChannels::kNone;
  int64_t acllog_max_len = 128;
  int64_t maxclients = 10'000;
  int64_t timeout = 0;
  int64_t proto_max_bulk_len = 512 << 20;
  int64_t client_query_buffer_limit = 1 << 30;
  std::array<OutputLimit, 3> client_output_buffer_limit = {  // By ClientClass.
      {{}, {256 << 20, 64 << 20, 60}, {32 << 20, 8 << 20, 60}}};
  BytesOrPercent maxmemory_clients;
  int64_t tracking_table_max_keys = 1'000'000;
  Audience enable_protected_configs = Audience::kNobody;
  Audience enable_debug_command = Audience::kNobody;

  // Data.
  int64_t databases = 16;
  ExpiryStrategy expiry_strategy = ExpiryStrategy::kExact;
  int64_t hz = 10;
  std::vector<Rule> rules;  // Sorted by prefix.
  Flags<EventClass> notify_keyspace_events;
  EncodingLimits encoding;
  int64_t stream_idmp_duration = 100;
  int64_t stream_idmp_maxsize = 100;

  // Memory.
  int64_t maxmemory = 0;
  int64_t maxmemory_percent = 0;  // If it was given as a share of the memory that there is.
  EvictionPolicy maxmemory_policy = EvictionPolicy::kNoEviction;
  int64_t maxmemory_samples = 5;
  int64_t lfu_log_factor = 10;
  int64_t lfu_decay_time = 1;
  bool compaction = true;
  bool lazyfree_lazy_expire = false;
  bool lazyfree_lazy_eviction = false;
  bool lazyfree_lazy_server_del = false;
  bool lazyexpire_nested_arbitrary_keys = true;

  // No setting names these two: DEBUG changes them.
  bool scripts_may_debug = false;
  bool ignore_payload_checksums = false;

  // Scripts.
  int64_t busy_reply_threshold = 5000;
  int64_t script_memory_limit = 1 << 30;

  // Replication.
  std::optional<HostAndPort> replicaof;
  std::string masteruser;
  std::string masterauth;
  bool replica_read_only = true;
  bool replica_serve_stale_data = true;
  bool replica_ignore_maxmemory = true;
  int64_t replica_priority = 100;
  bool replica_announced = true;
  std::string replica_announce_ip;
  int64_t replica_announce_port = 0;
  int64_t min_replicas_to_write = 0;
  int64_t min_replicas_max_lag = 10;
  int64_t repl_backlog_size = 1 << 20;
  int64_t repl_backlog_ttl = 3600;
  bool repl_diskless_sync = true;
  int64_t repl_diskless_sync_delay = 5;
  int64_t repl_diskless_sync_max_replicas = 0;
  int64_t repl_ping_replica_period = 10;
  int64_t repl_timeout = 60;
  int64_t shutdown_timeout = 10;
  Flags<ShutdownOption> shutdown_on_sigint;
  Flags<ShutdownOption> shutdown_on_sigterm;

  // Observing.
  std::string logfile;
  log::Level loglevel = log::Level::kNotice;
  int64_t slowlog_log_slower_than = 10'000;
  int64_t slowlog_max_len = 128;
  int64_t slowlog_entry_max_argc = 32;
  int64_t slowlog_entry_max_string_len = 128;
  int64_t latency_monitor_threshold = 0;
  bool latency_tracking = true;
  std::vector<double> latency_tracking_info_percentiles = {50, 99, 99.9};
  int64_t metrics_port = 0;
  std::vector<std::string> metrics_bind = {"127.0.0.1", "-::1"};
  std::vector<std::string> metrics_hosts;

  // Files.
  std::string dir = ".";  // Absolute once the command line has been read.
  std::vector<SavePoint> save = {{3600, 1}, {300, 100}, {60, 10'000}};
  std::string dbfilename = "dump.rdb";
  bool rdbcompression = true;
  bool stop_writes_on_bgsave_error = true;
  bool appendonly = true;  // But see ParseCommandLine().
  FsyncPolicy appendfsync = FsyncPolicy::kEverySecond;
  std::string appenddirname = "appendonlydir";
  std::string appendfilename = "appendonly.aof";
  bool aof_load_truncated = true;
  bool no_appendfsync_on_rewrite = false;
  int64_t auto_aof_rewrite_percentage = 100;
  int64_t auto_aof_rewrite_min_size = 64 << 20;
  int64_t loading_process_events_interval_bytes = 256 << 10;
  int64_t rdb_key_save_delay = 0;
  int64_t key_load_delay = 0;
};

}  // namespace ebb
