#include "acl/denial_log.h"

#include <algorithm>
#include <utility>

namespace ebb {

void DenialLog::Add(Incident incident, std::string client_info, Instant now, size_t most_records) {
  constexpr size_t kLongestWord = 1024;
  constexpr ptrdiff_t kRecordsCompared = 10;
  constexpr Instant kRecentMs = 60'000;
  incident.object = incident.object.substr(0, kLongestWord);
  incident.user_name = incident.user_name.substr(0, kLongestWord);

  const auto end = records_.begin() + std::min(std::ssize(records_), kRecordsCompared);
  const auto alike = std::find_if(records_.begin(), end, [&](const Record& record) {
    return record.reason == incident.reason && record.context == incident.context &&
           record.object == incident.object && record.user_name == incident.user_name &&
           now - record.updated_at <= kRecentMs;
  });
  if (alike != end) {
    std::rotate(records_.begin(), alike, alike + 1);
  } else {
    records_.push_front({.reason = incident.reason,
                         .context = std::string(incident.context),
                         .object = std::string(incident.object),
                         .user_name = std::string(incident.user_name),
                         .id = next_id_++,
                         .created_at = now});
  }
  Record& latest = records_.front();
  ++latest.count;
  latest.updated_at = now;
  latest.client_info = std::move(client_info);
  while (records_.size() > most_records) records_.pop_back();
}

}  // namespace ebb
