// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LINUX_PRR_H
#define NETSEL_LINUX_PRR_H

#include "ns3/tcp-recovery-ops.h"
#include "ns3/tcp-socket-state.h"

namespace netsel
{

/// Proportional rate reduction (RFC 6937). ns-3's counts a selectively acknowledged segment twice,
/// so it sends into a full queue at twice the link's rate and loses its retransmissions.
class LinuxPrr : public ns3::TcpClassicRecovery
{
  public:
    static ns3::TypeId GetTypeId();

    std::string GetName() const override;
    ns3::Ptr<ns3::TcpRecoveryOps> Fork() override;
    void EnterRecovery(ns3::Ptr<ns3::TcpSocketState> tcb,
                       uint32_t dupAckCount,
                       uint32_t unackedBytes,
                       uint32_t deliveredBytes) override;
    void DoRecovery(ns3::Ptr<ns3::TcpSocketState> tcb,
                    uint32_t deliveredBytes,
                    bool isDupAck) override;
    void UpdateBytesSent(uint32_t bytes) override;

  private:
    int64_t m_windowAtLossBytes{0};
    int64_t m_deliveredBytes{0};
    int64_t m_sentBytes{0};
};

} // namespace netsel

#endif
