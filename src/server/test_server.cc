#include "server/test_server.h"

#include "base/text/format.h"
#include "base/text/words.h"
#include "commands/families.h"
#include "resp/request_parser.h"

namespace ebb {
namespace {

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

const CommandTable& SharedCommands() {
  static const CommandTable kCommands = AllCommands();
  return kCommands;
}

TestClient::TestClient(Parts& server) : server_(server) {
  client_.flags.Set(ClientFlag::kLocal);
  server_.dispatcher.Attach(client_);
}

TestClient::~TestClient() { server_.dispatcher.Detach(client_); }

std::string TestClient::Run(std::string_view line) { return RunWords(SplitWords(line).value()); }

std::string TestClient::RunWords(const std::vector<std::string>& words) {
  const std::vector<std::string_view> views(words.begin(), words.end());
  const Args args(views);
  const Turn turn(server_.dispatcher.lock);
  std::ignore = server_.dispatcher.Execute(client_, {server_.env.commands.Resolve(args), args});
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

TestServer::TestServer(const FileSystem& files)
    : Parts(settings, clock, files, SharedCommands(), 1) {
  config.save.clear();
  config.appendonly = false;
  store.journal.AddReader(*this);
  Connect();
}

void TestServer::RunDueWork() {
  for (Nanos until_more = 0ns; until_more == 0ns;) {
    const Turn turn(dispatcher.lock);
    until_more = dispatcher.RunUpkeep();
  }
}

std::string TestServer::TakeJournal() {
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
