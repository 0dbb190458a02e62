package router

import (
	"net/netip"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/elect/elect/check/internal/chaos/host"
)

const icmp, tcp, udp = layers.IPProtocolICMPv4, layers.IPProtocolTCP, layers.IPProtocolUDP

// A flow is one direction of a conversation. Its ports are 0 unless it is TCP or UDP.
type flow struct {
	protocol layers.IPProtocol
	src, dst netip.AddrPort
}

func (f flow) reversed() flow      { return flow{f.protocol, f.dst, f.src} }
func (f flow) socket() host.Socket { return host.Socket{UDP: f.protocol == udp, Addr: f.dst} }

// A packet is an IPv4 packet.
type packet struct {
	flow
	frame []byte // with the Ethernet header
	link  layers.Ethernet
	ip    layers.IPv4
	tcp   layers.TCP
	udp   layers.UDP
	data  []byte // what TCP or UDP carries
}

func parse(frame []byte) (p packet, ok bool) {
	p.frame = frame
	if p.link.DecodeFromBytes(frame, gopacket.NilDecodeFeedback) != nil || p.link.EthernetType != layers.EthernetTypeIPv4 {
		return p, false
	}
	ok = p.decode(p.link.Payload)
	return p, ok && (p.protocol == tcp || p.protocol == udp || p.protocol == icmp)
}

func (p *packet) decode(data []byte) (ok bool) {
	if p.ip.DecodeFromBytes(data, gopacket.NilDecodeFeedback) != nil {
		return false
	}
	var src, dst uint16
	var err error
	p.protocol = p.ip.Protocol
	switch {
	case p.ip.FragOffset > 0:
	case p.protocol == tcp:
		err = p.tcp.DecodeFromBytes(p.ip.Payload, gopacket.NilDecodeFeedback)
		src, dst, p.data = uint16(p.tcp.SrcPort), uint16(p.tcp.DstPort), p.tcp.Payload
	case p.protocol == udp:
		err = p.udp.DecodeFromBytes(p.ip.Payload, gopacket.NilDecodeFeedback)
		src, dst, p.data = uint16(p.udp.SrcPort), uint16(p.udp.DstPort), p.udp.Payload
	}
	p.src = netip.AddrPortFrom(netip.AddrFrom4([4]byte(p.ip.SrcIP)), src)
	p.dst = netip.AddrPortFrom(netip.AddrFrom4([4]byte(p.ip.DstIP)), dst)
	return err == nil
}

// quoted returns the flow of the packet that an ICMP error answers.
func (p packet) quoted() (f flow, ok bool) {
	var message layers.ICMPv4
	var quoted packet
	ok = message.DecodeFromBytes(p.ip.Payload, gopacket.NilDecodeFeedback) == nil && quoted.decode(message.Payload)
	return quoted.flow, ok
}

// opens reports whether the packet asks for a TCP connection.
func (p packet) opens() bool { return p.tcp.SYN && !p.tcp.ACK }

// end is the sequence number that follows a segment.
func (p packet) end() uint32 {
	end := p.tcp.Seq + uint32(len(p.data))
	if p.tcp.SYN || p.tcp.FIN {
		end++
	}
	return end
}

// build returns a packet of the same flow, with the headers as they now stand, and data.
func (p packet) build(data []byte) packet {
	var transport gopacket.SerializableLayer
	switch p.ip.Protocol {
	case tcp:
		p.tcp.SetNetworkLayerForChecksum(&p.ip)
		transport = &p.tcp
	case udp:
		p.udp.SetNetworkLayerForChecksum(&p.ip)
		transport = &p.udp
	default:
		transport = &layers.ICMPv4{TypeCode: layers.CreateICMPv4TypeCode(layers.ICMPv4TypeDestinationUnreachable, layers.ICMPv4CodePort)}
	}
	buffer := gopacket.NewSerializeBuffer()
	options := gopacket.SerializeOptions{FixLengths: true, ComputeChecksums: true}
	gopacket.SerializeLayers(buffer, options, &p.link, &p.ip, transport, gopacket.Payload(data))
	built, _ := parse(buffer.Bytes())
	built.flow = p.flow
	return built
}

// refusal returns the packet with which a closed port answers, if it does.
func (p packet) refusal() (answer packet, ok bool) {
	answer = packet{flow: p.reversed(), link: p.link}
	answer.ip = layers.IPv4{Version: 4, TTL: 64, Protocol: p.protocol, SrcIP: p.ip.DstIP, DstIP: p.ip.SrcIP}
	switch {
	case p.protocol == udp:
		answer.ip.Protocol = icmp
		const udpHeader = 8
		return answer.build(p.link.Payload[:len(p.ip.Contents)+udpHeader]), true
	case p.protocol == tcp && !p.tcp.RST:
		answer.tcp = layers.TCP{SrcPort: p.tcp.DstPort, DstPort: p.tcp.SrcPort, RST: true, Seq: p.tcp.Ack}
		if !p.tcp.ACK {
			answer.tcp.ACK, answer.tcp.Ack = true, p.end()
		}
		return answer.build(nil), true
	}
	return answer, false
}

// readdressed returns a TCP or UDP packet as one from ip to itself.
func (p packet) readdressed(ip netip.Addr) packet {
	p.ip.SrcIP, p.ip.DstIP = ip.AsSlice(), ip.AsSlice()
	return p.build(p.data)
}

// halves returns two segments that together are this one.
func (p packet) halves() (first, second packet) {
	half := len(p.data) / 2
	first, second = p, p
	first.tcp.FIN = false
	second.tcp.Seq += uint32(half)
	return first.build(p.data[:half]), second.build(p.data[half:])
}
