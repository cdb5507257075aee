#include "core/job/partner.h"

#include "core/base/text.h"
#include "core/base/time_text.h"

namespace benchwatch {

Job PairedJob(const JobKinds& kinds, const Job& job, const PairEnd& end) {
  TextMap settings = job.settings;
  settings.erase(end.listens ? kConnectKey : kListenKey);
  settings[end.listens ? kListenKey : kConnectKey] = end.address;
  settings[kNicKey] = ShellLine({end.nic});
  if (end.wait) settings[kWaitKey] = FormatDuration(*end.wait);
  return ReadJob(kinds, job.name, job.kind, settings, end.secret);
}

}  // namespace benchwatch
