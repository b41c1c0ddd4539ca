#include "sessions/client.h"

#include "sessions/client_limits.h"
#include "sessions/fieldsets.h"
#include "sessions/transaction.h"

namespace ebb {

Client::Client(Link* connection) : link(connection) {}

Client::~Client() = default;

void Client::BeginTransaction() {
  if (!transaction) transaction = std::make_unique<Transaction>();
  flags.Set(ClientFlag::kInMulti);
}

size_t Client::queued_bytes() const { return transaction ? transaction->bytes() : 0; }

size_t Client::memory() const {
  return sizeof(Client) + buffer_capacity + output.capacity() + queued_bytes() + registered_bytes +
         (fieldsets ? fieldsets->bytes() : 0);
}

bool Client::MayGrow(size_t more) { return limits == nullptr || limits->AdmitOutput(*this, more); }

}  // namespace ebb
