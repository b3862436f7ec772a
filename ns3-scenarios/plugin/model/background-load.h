// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BACKGROUND_LOAD_H
#define NETSEL_BACKGROUND_LOAD_H

#include "ns3/event-id.h"
#include "ns3/node.h"

namespace ns3
{
class ExponentialRandomVariable;
class Socket;
} // namespace ns3

namespace netsel
{

/// One direction of one background terminal: Poisson bursts of full packets, over UDP or a
/// long-lived TCP connection. It must outlive the simulation.
class BackgroundLoad
{
  public:
    BackgroundLoad(ns3::Ptr<ns3::Node> sender,
                   ns3::Ptr<ns3::Node> receiver,
                   const std::string& receiverAddress,
                   bool tcp,
                   uint32_t burstPackets,
                   int64_t stream);
    ~BackgroundLoad();

    /// Change the offered rate at a time in the future. Zero ends a TCP connection.
    void ScheduleRate(double atS, double rateMbps);

    uint64_t GetReceivedBytes() const;

  private:
    void SetRate(double rateMbps);
    void ScheduleBurst();
    void SendBurst();
    void Accept(ns3::Ptr<ns3::Socket> socket, const ns3::Address& peer);
    void Receive(ns3::Ptr<ns3::Socket> socket);

    ns3::Ptr<ns3::Node> m_sender;
    bool m_tcp;
    uint32_t m_burstPackets;
    double m_rateMbps{0};
    uint64_t m_receivedBytes{0};
    ns3::Address m_destination;
    ns3::Ptr<ns3::Socket> m_sendSocket;
    ns3::Ptr<ns3::Socket> m_acceptedSocket;
    ns3::Ptr<ns3::ExponentialRandomVariable> m_gap;
    ns3::EventId m_nextBurst;
};

} // namespace netsel

#endif
