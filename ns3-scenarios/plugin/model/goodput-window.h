// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_GOODPUT_WINDOW_H
#define NETSEL_GOODPUT_WINDOW_H

#include "ns3/nstime.h"

#include <optional>

namespace netsel
{

/// Counts a stream's bytes for as long as it was sent, but from its first arrival. The path's
/// delay then costs nothing, and a queue that empties after the stream has ended gains nothing.
class GoodputWindow
{
  public:
    explicit GoodputWindow(ns3::Time length);

    void NoteArrived(uint32_t bytes);
    double GetBytes() const;

  private:
    ns3::Time m_length;
    std::optional<ns3::Time> m_end;
    ns3::Time m_lastArrival;
    uint32_t m_firstBytes{0};
    double m_bytes{0};
};

} // namespace netsel

#endif
