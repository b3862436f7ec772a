// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_TCP_FLOW_H
#define NETSEL_TCP_FLOW_H

#include "flow.h"
#include "media-player.h"

#include <optional>

namespace ns3
{
class Ipv4EndPoint;
} // namespace ns3

namespace netsel
{

/// Makes its exchanges over one connection, and stops after the last or when its time is up.
class TcpFlow : public Flow
{
  public:
    using Flow::Flow;

  private:
    void DoStart() override;
    void DoStop() override;
    void DoClose() override;
    void Fill(FlowResult& result) const override;
    void Accept(ns3::Ptr<ns3::Socket> socket, const ns3::Address& peer);
    void ScheduleExchange(ns3::Ptr<ns3::Socket> terminalSocket);
    void Request();
    void Receive(ns3::Ptr<ns3::Socket> socket);
    void Write(ns3::Ptr<ns3::Socket> socket, uint32_t freeBytes);
    void NoteDelivered(uint32_t bytes);
    void EndLeadIn();
    uint64_t CountReceivedBytes() const;
    ns3::Time GetAge() const;

    ns3::Ptr<ns3::Socket> m_acceptedSocket;
    ns3::Ipv4EndPoint* m_drain{nullptr}; ///< Swallows what reaches the terminal after it stops.
    size_t m_exchange{0};
    uint32_t m_unwrittenBytes[2]{}; ///< Down and up: not yet taken by the send buffer.
    uint32_t m_awaitedBytes{0};     ///< Of the request or the response under way.
    uint64_t m_deliveredBytes{0};
    uint64_t m_leadInBytes{0};
    uint64_t m_finalBytes{0};
    ns3::Time m_idleTime; ///< After the lead-in, with no exchange due.
    std::optional<ns3::Time> m_completion;
    std::optional<MediaPlayer> m_player;
};

} // namespace netsel

#endif
