"""Abbreviations by language. The splitter needs them all, since it runs before the language is known."""

from speech.script.tables import table

# Said before a name, with or without the dot.
TITLES = table(
    "Mr=Mister; Mrs=Missus; Ms=Miz; Mx=Mix; Messrs=Messers; Dr=Doctor; Drs=Doctors; Prof=Professor; "
    "Rev=Reverend; Fr=Father; Hon=Honorable; Pres=President; Gov=Governor; Sen=Senator; Rep=Representative; "
    "Gen=General; Col=Colonel; Maj=Major; Capt=Captain; Lt=Lieutenant; Sgt=Sergeant; Cpl=Corporal; "
    "Pvt=Private; Adm=Admiral; Cmdr=Commander; Det=Detective; Insp=Inspector; Supt=Superintendent; "
    "MR=Mister; MRS=Missus; DR=Doctor; Atty=Attorney; Amb=Ambassador; St=Saint; Mt=Mount; Ft=Fort"
)
# Said after a name.
PLACES = table(
    "St=Street; Dr=Drive; Ave=Avenue; Blvd=Boulevard; Rd=Road; Ln=Lane; Ct=Court; Pl=Place; Sq=Square; "
    "Hwy=Highway; Pkwy=Parkway; Jr=Junior; Sr=Senior; Esq=Esquire; Inc=Incorporated; Ltd=Limited; "
    "Corp=Corporation; Bros=Brothers"
)
# As newspapers shorten them.
STATES_IN_PRINT = table(
    "Ala=Alabama; Ariz=Arizona; Ark=Arkansas; Calif=California; Colo=Colorado; Conn=Connecticut; Del=Delaware; "
    "Fla=Florida; Ga=Georgia; Ill=Illinois; Ind=Indiana; Kan=Kansas; Ky=Kentucky; La=Louisiana; Md=Maryland; "
    "Mass=Massachusetts; Mich=Michigan; Minn=Minnesota; Miss=Mississippi; Mo=Missouri; Mont=Montana; "
    "Neb=Nebraska; Nev=Nevada; Okla=Oklahoma; Ore=Oregon; Pa=Pennsylvania; Tenn=Tennessee; Tex=Texas; "
    "Va=Virginia; Vt=Vermont; Wash=Washington; Wis=Wisconsin; Wyo=Wyoming; N.Y=New York; N.J=New Jersey; "
    "N.C=North Carolina; S.C=South Carolina; N.H=New Hampshire; N.M=New Mexico; R.I=Rhode Island"
)
# Said before a number.
LABELS = table(
    "no=number; nos=numbers; vol=volume; vols=volumes; ch=chapter; chap=chapter; fig=figure; figs=figures; "
    "sec=section; art=article; eq=equation; p=page; pp=pages; pg=page; para=paragraph; ep=episode; pt=part; "
    "apt=apartment; ste=suite; rm=room; fl=floor; ext=extension; tel=telephone; ver=version; op=opus; "
    "c=circa; ca=circa; est=established; rte=route; ref=reference; "
    "ed=edition; min=minimum; max=maximum; hwy=highway; bldg=building"
)
MONTHS = table(
    "Jan=January; Feb=February; Mar=March; Apr=April; May=May; Jun=June; Jul=July; Aug=August; "
    "Sep=September; Oct=October; Nov=November; Dec=December; Sept=September"
)
WEEKDAYS = table(
    "Mon=Monday; Tue=Tuesday; Tues=Tuesday; Wed=Wednesday; Thu=Thursday; Thur=Thursday; Thurs=Thursday; "
    "Fri=Friday; Sat=Saturday; Sun=Sunday"
)
# Said the same wherever they stand.
PLAIN = {
    "en": table(
        "e.g.=for example; e.g=for example; i.e.=that is; i.e=that is; etc.=et cetera; etc=et cetera; "
        "vs.=versus; vs=versus; approx.=approximately; approx=approximately; cf.=compare; viz.=namely; "
        "et al.=et al; dept.=department; govt.=government; misc.=miscellaneous; incl.=including; "
        "excl.=excluding; esp.=especially; avg.=average; qty.=quantity; appt.=appointment; asst.=assistant; "
        "assn.=association; bldg.=building; intl.=international; natl.=national; univ.=university; "
        "attn.=attention; Co.=Company; Ph.D.=PhD; Ph.D=PhD; a.k.a.=also known as; aka=also known as; "
        "w/o=without; w/=with; b/c=because; c/o=care of; n/a=not applicable; N/A=not applicable; "
        "and/or=and or; p.a.=per annum; YoY=year over year; QoQ=quarter over quarter; YTD=year to date; "
        "temp.=temperature; pkg.=package; doz.=dozen; lg.=large; med.=medium; sm.=small; ea.=each; ppl=people; "
        "y/o=years old; "
        "mgmt.=management; mfg.=manufacturing; km/h=kilometers per hour; m/s=meters per second"
    ),
    "de": table(
        "z. B.=zum Beispiel; d. h.=das heißt; u. a.=unter anderem; usw.=und so weiter; bzw.=beziehungsweise; "
        "ca.=circa; Nr.=Nummer; Dr.=Doktor; Prof.=Professor; Hr.=Herr; evtl.=eventuell; ggf.=gegebenenfalls; "
        "inkl.=inklusive; zzgl.=zuzüglich; vgl.=vergleiche; etc.=et cetera; Str.=Straße; St.=Sankt; "
        "Tel.=Telefon; Abs.=Absatz; MwSt.=Mehrwertsteuer; v. Chr.=vor Christus; n. Chr.=nach Christus"
    ),
    "fr": table(
        "M.=Monsieur; MM.=Messieurs; Mme=Madame; Mmes=Mesdames; Mlle=Mademoiselle; Dr=Docteur; Dr.=Docteur; "
        "etc.=et cetera; p. ex.=par exemple; c.-à-d.=c'est-à-dire; env.=environ; n°=numéro; tél.=téléphone; "
        "av. J.-C.=avant Jésus-Christ; apr. J.-C.=après Jésus-Christ"
    ),
    "es": table(
        "Sr.=señor; Sra.=señora; Srta.=señorita; Sres.=señores; Dr.=doctor; Dra.=doctora; Ud.=usted; "
        "Uds.=ustedes; etc.=etcétera; p. ej.=por ejemplo; aprox.=aproximadamente; pág.=página; núm.=número; "
        "n.º=número; nº=número; Avda.=avenida; Av.=avenida; tel.=teléfono; EE. UU.=Estados Unidos; "
        "a. C.=antes de Cristo; d. C.=después de Cristo"
    ),
    "it": table(
        "sig.=signor; sig.ra=signora; dott.=dottor; dott.ssa=dottoressa; prof.=professor; avv.=avvocato; "
        "prof.ssa=professoressa; ing.=ingegner; ecc.=eccetera; ad es.=ad esempio; pag.=pagina; n°=numero; "
        "tel.=telefono; a. C.=avanti Cristo; d. C.=dopo Cristo"
    ),
    "pt": table(
        "Sr.=senhor; Sra.=senhora; Srta.=senhorita; Dr.=doutor; Dra.=doutora; Prof.=professor; "
        "etc.=etcétera; "
        "Profa.=professora; p. ex.=por exemplo; aprox.=aproximadamente; pág.=página; nº=número; n.º=número; "
        "Av.=avenida; tel.=telefone; a. C.=antes de Cristo; d. C.=depois de Cristo"
    ),
    "ru": table(
        "т. е.=то есть; т. д.=так далее; т. п.=тому подобное; т. к.=так как; и др.=и другие; напр.=например; "
        "ул.=улица; стр.=страница; тел.=телефон; проф.=профессор; н. э.=нашей эры"
    ),
    "ar": table("د.=الدكتور; إلخ=إلى آخره"),
}
