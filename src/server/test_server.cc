#include "server/test_server.h"

#include "base/text/format.h"
#include "base/text/words.h"
#include "commands/admin/persistence_commands.h"
#include "commands/families.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "resp/request_parser.h"
#include "script/scripting.h"

namespace ebb {
namespace {

const CommandTable& SharedCommands() {
  static const CommandTable kCommands = AllCommands();
  return kCommands;
}

std::string TakeReply(std::string_view& resp) {
  const char type = resp.front();
  const std::string_view line = resp.substr(1, resp.find("\r\n") - 1);
  resp.remove_prefix(line.size() + 3);
  if (type == '_' || ((type == '$' || type == '*') && line == "-1")) return "nil";
  if (type == '$' || type == '=') {
    std::string bulk(resp.substr(0, ParseInt(line).value()));
    resp.remove_prefix(bulk.size() + 2);
    return bulk;
  }
  if (!std::string_view("*%~>|").contains(type)) return Format("{}{}", type, line);

  const bool of_pairs = type == '%' || type == '|';
  std::vector<std::string> items(ParseInt(line).value() * (of_pairs ? 2 : 1));
  for (std::string& item : items) item = TakeReply(resp);
  if (of_pairs) return Format("{{{}}}", Join(items, " "));
  return Format("{}[{}]", type == '*' ? "" : std::string(1, type), Join(items, " "));
}

}  // namespace

TestClient::TestClient(Engine& engine) : engine_(engine) {
  client_.flags.Set(ClientFlag::kLocal);
  engine_.Attach(client_);
}

TestClient::~TestClient() { engine_.Detach(client_); }

std::string TestClient::Run(std::string_view line) { return RunWords(SplitWords(line).value()); }

std::string TestClient::RunWords(const std::vector<std::string>& words) {
  const std::vector<std::string_view> views(words.begin(), words.end());
  const Args args(views);
  const Engine::Turn turn(engine_);
  std::ignore = engine_.Execute(client_, {engine_.commands.Resolve(args), args});
  return Read();
}

std::string TestClient::Read() {
  std::string sent;
  client_.output.ForEachRun([&](std::string_view run) {
    sent += run;
    return true;
  });
  client_.output.Consume(sent.size());
  std::vector<std::string> replies;
  for (std::string_view resp = sent; !resp.empty();) replies.push_back(TakeReply(resp));
  return Join(replies, " ");
}

TestEngine::TestEngine() : engine(settings, clock, SharedCommands(), 1) {
  scripting_ = std::make_shared<Scripting>(engine);
  config.save.clear();
  config.appendonly = false;
  persistence_ = MakePersistence(engine, nullptr);
  replication_ = std::make_shared<Replication>(engine);
  engine.journal.AddReader(*this);
  Connect();
}

void TestEngine::RunDueWork() {
  for (Nanos until_more = 0ns; until_more == 0ns;) {
    const Engine::Turn turn(engine);
    until_more = engine.RunUpkeep();
  }
}

std::string TestEngine::TakeJournal() {
  std::vector<std::string> records;
  for (std::string_view rest = journal_; !rest.empty();) {
    RequestWords words;
    rest.remove_prefix(RequestParser().Parse(rest, {}, words).value());
    records.push_back(Join(words.views, " "));
    if (records.back() == "MULTI" || std::exchange(journal_taken_, true)) continue;
    if (records.back() == "SELECT 0") records.pop_back();
  }
  journal_.clear();
  return Join(records, "; ");
}

}  // namespace ebb
