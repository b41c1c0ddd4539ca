#include "keyspace/journal.h"

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "resp/request_parser.h"

namespace ebb {
namespace {

// Keeps the name of each record.
class Names final : public JournalReader {
 public:
  explicit Names(bool with_messages) : with_messages_(with_messages) {}

  void Consume(std::string_view records) override {
    for (RequestWords words; !records.empty(); words.Clear()) {
      records.remove_prefix(RequestParser().Parse(records, {}, words).value());
      text.append(words.views.at(0)).append(" ");
    }
  }
  bool wants_messages() const override { return with_messages_; }

  std::string text;

 private:
  bool with_messages_;
};

TEST(Journal, MessagesReachReplicasButNotTheLogWhereverAUnitOrAFlushFalls) {
  Names log(false);
  Names replicas(true);
  Journal journal;
  journal.AddReader(log);
  journal.AddReader(replicas);
  const auto publish = [&](std::string_view name) { journal.AppendMessage(0, std::array{name}); };
  const auto write = [&](std::string_view name) { journal.Append(0, std::array{name}); };

  publish("one");
  {
    const Journal::Unit unit(journal);
    publish("two");
    journal.Flush();
    write("A");
    publish("three");
  }
  publish("four");
  {
    const Journal::Unit unit(journal);
    write("B");
    write("C");
  }
  journal.Flush();
  EXPECT_EQ(log.text, "SELECT MULTI A EXEC MULTI B C EXEC ");
  EXPECT_EQ(replicas.text, "SELECT one MULTI two A three EXEC four MULTI B C EXEC ");
}

}  // namespace
}  // namespace ebb
