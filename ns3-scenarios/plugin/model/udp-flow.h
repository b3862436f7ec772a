// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_UDP_FLOW_H
#define NETSEL_UDP_FLOW_H

#include "flow.h"

namespace netsel
{

/// Sends each frame at its time, whatever becomes of it.
class UdpFlow : public Flow
{
  public:
    using Flow::Flow;

  private:
    void DoStart() override;
    void DoStop() override;
    void DoClose() override;
    void Fill(FlowResult& result) const override;
    void ScheduleNext();
    void SendNext();

    size_t m_next{0};
};

} // namespace netsel

#endif
