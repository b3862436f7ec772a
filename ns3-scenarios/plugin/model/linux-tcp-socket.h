// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LINUX_TCP_SOCKET_H
#define NETSEL_LINUX_TCP_SOCKET_H

#include "ns3/tcp-socket-base.h"

namespace netsel
{

/// ns-3's TCP socket, mended where it departs from Linux's whatever the congestion control.
class LinuxTcpSocket : public ns3::TcpSocketBase
{
  protected:
    ns3::Ptr<ns3::TcpSocketBase> Fork() override;
    uint32_t SendDataPacket(ns3::SequenceNumber32 sequence,
                            uint32_t maxBytes,
                            bool withAck) override;
    void NewAck(const ns3::SequenceNumber32& sequence, bool restartTimer) override;
};

} // namespace netsel

#endif
