// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BACKGROUND_LOAD_H
#define NETSEL_BACKGROUND_LOAD_H

#include "ns3/event-id.h"
#include "ns3/node.h"
#include "ns3/nstime.h"

namespace ns3
{
class ExponentialRandomVariable;
class Socket;
} // namespace ns3

namespace netsel
{

/// One direction of one background terminal: Poisson bursts of full packets.
/// It must outlive the simulation.
class BackgroundLoad
{
  public:
    static constexpr uint32_t PAYLOAD_BYTES = 1472; ///< Fills a 1500-byte IP packet over UDP.

    /// Packets since the last reset. Only bare packets are counted on delivery.
    struct Tally
    {
        uint64_t bursts{0};
        uint64_t sent{0};
        uint64_t delivered{0};
        double delaysS{0};
    };

    BackgroundLoad(uint32_t burstPackets, int64_t stream);
    virtual ~BackgroundLoad();

    /// Change the offered rate at a time in the future. Zero ends a TCP connection.
    void ScheduleRate(double atS, double rateMbps);
    /// Leave out the bursts until then. Later ones come when they would have come anyway.
    void PauseUntil(ns3::Time end);

    bool IsOn() const;
    void NoteDelivered(ns3::Time delay);
    const Tally& GetTally() const;
    void ResetTally();
    uint64_t GetReceivedBytes() const;

  protected:
    uint64_t m_receivedBytes{0};

  private:
    virtual void Send(uint32_t packets) = 0;

    virtual void Stop()
    {
    }

    void SetRate(double rateMbps);
    void ScheduleBurst();
    void SendBurst();

    uint32_t m_burstPackets;
    double m_rateMbps{0};
    Tally m_tally;
    ns3::Time m_pauseEnd;
    ns3::Ptr<ns3::ExponentialRandomVariable> m_gap;
    ns3::EventId m_nextBurst;
};

/// Load over UDP, or over a long-lived TCP connection.
class SocketLoad : public BackgroundLoad
{
  public:
    SocketLoad(ns3::Ptr<ns3::Node> sender,
               ns3::Ptr<ns3::Node> receiver,
               const std::string& receiverAddress,
               bool tcp,
               uint32_t burstPackets,
               int64_t stream);
    ~SocketLoad() override;

  private:
    void Send(uint32_t packets) override;
    void Stop() override;
    void Accept(ns3::Ptr<ns3::Socket> socket, const ns3::Address& peer);
    void Receive(ns3::Ptr<ns3::Socket> socket);

    ns3::Ptr<ns3::Node> m_sender;
    bool m_tcp;
    ns3::Address m_destination;
    ns3::Ptr<ns3::Socket> m_sendSocket;
    ns3::Ptr<ns3::Socket> m_acceptedSocket;
};

} // namespace netsel

#endif
