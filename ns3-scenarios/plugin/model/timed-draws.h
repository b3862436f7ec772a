// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_TIMED_DRAWS_H
#define NETSEL_TIMED_DRAWS_H

#include "ns3/nstime.h"
#include "ns3/random-variable-stream.h"

namespace netsel
{

/// Uniform draws that are a function of the time alone. A radio that skips some frames then still
/// decodes the others with the luck that it would have had.
class TimedDraws : public ns3::UniformRandomVariable
{
  public:
    /// `source` is used once, to tell this radio and this seed from others.
    explicit TimedDraws(ns3::Ptr<ns3::UniformRandomVariable> source);

    double GetValueAt(ns3::Time time) const;
    double GetValue() override;

  private:
    uint64_t m_key;
};

} // namespace netsel

#endif
