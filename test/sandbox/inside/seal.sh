# shellcheck shell=bash
# Keeps whatever runs in this mount namespace from changing the host's kernel. Source it after mounting /proc.

# Settings under net/ belong to the sandbox's own network namespace, so they alone stay writable.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
mount -t tmpfs tmpfs /run

# A kubelet will not start unless it can write these. It gets copies.
mkdir /run/flags
for flag in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} kernel/keys/root_max{keys,bytes}; do
  cat "/proc/sys/$flag" >"/run/flags/${flag##*/}"
  mount --bind "/run/flags/${flag##*/}" "/proc/sys/$flag"
done
