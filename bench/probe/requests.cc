#include "probe/requests.h"

namespace ebb::probe {

std::string Encode(const Phrase& words) {
  std::string out = "*" + std::to_string(words.size()) + "\r\n";
  for (const std::string& word : words) {
    out.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
  }
  return out;
}

RequestTemplate::RequestTemplate(const Phrase& words) {
  std::vector<Phrase> commands(1);
  for (const std::string& word : words) {
    if (word == ";") commands.emplace_back();
    else if (word.starts_with('@')) commands.back().emplace_back(std::stoul(word.substr(1)), 'v');
    else commands.back().push_back(word);
  }
  commands_ = commands.size();
  for (const Phrase& command : commands) text_ += Encode(command);

  for (size_t at = 0; (at = text_.find_first_of("#%?", at)) != std::string::npos;) {
    const size_t end = text_.find_first_not_of(text_[at], at);
    holes_.push_back({.begin = at, .end = end, .mark = text_[at]});
    at = end;
  }
}

void RequestTemplate::AppendTo(std::string& out, uint64_t key, Random& random) const {
  const size_t base = out.size();
  out += text_;
  const uint64_t shared = random();
  for (const Hole& hole : holes_) {
    uint64_t number = hole.mark == '#' ? key : shared;
    if (hole.mark == '%') number = random();
    for (size_t at = hole.end; at > hole.begin; number /= 10) out[base + --at] = '0' + number % 10;
  }
}

}  // namespace ebb::probe
