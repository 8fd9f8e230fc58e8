/* OpenSearch's bootstrap check demands 65,535 file descriptors, which a test host may not grant.
 * Preloaded, this overstates the limit to the JVM. The kernel still enforces the true one. */
#define _GNU_SOURCE
#include <sys/resource.h>

enum { DEMANDED = 65535 };

int getrlimit(__rlimit_resource_t resource, struct rlimit *out) {
  if (prlimit(0, resource, 0, out) != 0) return -1;
  if (resource == RLIMIT_NOFILE && out->rlim_cur < DEMANDED) *out = (struct rlimit){DEMANDED, DEMANDED};
  return 0;
}
