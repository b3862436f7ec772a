// SPDX-License-Identifier: GPL-2.0-only
#include "sockets.h"

#include "linux-cubic.h"
#include "linux-prr.h"
#include "linux-tcp-socket.h"

#include "ns3/inet-socket-address.h"
#include "ns3/node.h"
#include "ns3/object-factory.h"
#include "ns3/rtt-estimator.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/tcp-prr-recovery.h"
#include "ns3/udp-socket-factory.h"

using namespace ns3;

namespace netsel
{
namespace
{

/// An object of the type that one of a node's TCP attributes names.
template <typename Part>
Ptr<Part>
CreatePart(Ptr<TcpL4Protocol> protocol, const std::string& attribute)
{
    TypeIdValue type;
    protocol->GetAttribute(attribute, type);
    return ObjectFactory(type.Get().GetName()).Create<Part>();
}

Ptr<Socket>
CreateTcpSocket(Ptr<Node> node)
{
    auto protocol = node->GetObject<TcpL4Protocol>();
    auto control = CreatePart<TcpCongestionOps>(protocol, "SocketType");
    if (control->GetInstanceTypeId() == TcpCubic::GetTypeId())
    {
        control = CreateObject<LinuxCubic>();
    }
    auto recovery = CreatePart<TcpRecoveryOps>(protocol, "RecoveryType");
    if (recovery->GetInstanceTypeId() == TcpPrrRecovery::GetTypeId())
    {
        recovery = CreateObject<LinuxPrr>();
    }
    auto socket = CreateObject<LinuxTcpSocket>();
    socket->SetNode(node);
    socket->SetTcp(protocol);
    socket->SetRtt(CreatePart<RttEstimator>(protocol, "RttEstimatorType"));
    socket->SetCongestionControlAlgorithm(control);
    socket->SetRecoveryAlgorithm(recovery);
    return socket;
}

} // namespace

Ptr<Socket>
OpenSocket(Ptr<Node> node, bool tcp)
{
    auto socket =
        tcp ? CreateTcpSocket(node) : Socket::CreateSocket(node, UdpSocketFactory::GetTypeId());
    socket->Bind();
    return socket;
}

uint16_t
GetPort(Ptr<Socket> socket)
{
    Address address;
    socket->GetSockName(address);
    return InetSocketAddress::ConvertFrom(address).GetPort();
}

uint32_t
Drain(Ptr<Socket> socket)
{
    uint32_t bytes = 0;
    for (auto packet = socket->Recv(); packet && packet->GetSize() > 0; packet = socket->Recv())
    {
        bytes += packet->GetSize();
    }
    return bytes;
}

void
Reset(Ptr<Socket> socket)
{
    // ns-3 has no public abort.
    struct Access : TcpSocketBase
    {
        using TcpSocketBase::SendRST;
    };

    if (socket)
    {
        (PeekPointer(DynamicCast<TcpSocketBase>(socket))->*&Access::SendRST)();
    }
}

} // namespace netsel
