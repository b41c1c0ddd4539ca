#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/random.h"

namespace ebb::probe {

using Phrase = std::vector<std::string>;

std::string Encode(const Phrase& words);

// Commands with holes, in the notation that the usage text gives. They are encoded once, so that
// the probe spends far less on a request than a server does.
class RequestTemplate {
 public:
  explicit RequestTemplate(const Phrase& words);

  size_t commands() const { return commands_; }
  void AppendTo(std::string& out, uint64_t key, Random& random) const;

 private:
  struct Hole {
    size_t begin;
    size_t end;
    char mark;
  };

  size_t commands_ = 0;
  std::string text_;
  std::vector<Hole> holes_;
};

}  // namespace ebb::probe
