#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/random.h"

namespace ebb::probe {

using Words = std::vector<std::string>;

std::string Encode(const Words& words);

// A command in which a run of '#' stands for a key's number and a run of '%' for random digits.
// It is encoded once, so that the probe spends far less on a request than a server does.
class RequestTemplate {
 public:
  explicit RequestTemplate(const Words& words);

  void AppendTo(std::string& out, uint64_t key, Random& random) const;

 private:
  struct Hole {
    size_t begin;
    size_t end;
    bool is_key;
  };

  std::string text_;
  std::vector<Hole> holes_;
};

}  // namespace ebb::probe
